// How a solve ended.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sparsa/options.hpp"

namespace sparsa {

/// Why a solve ended: successes first, then failures.
enum class Reason : std::uint8_t {
  converged_atol,
  converged_rtol,
  converged_rtol_normal,  ///< x is a least-squares solution, and the residual need not be small.
  converged_precision_limit,  ///< The residual is at rounding level, and x has settled.
  converged_its,              ///< The fixed work of `NormType::none` is done.
  diverged_its,
  diverged_user,  ///< A callback stopped it.
  diverged_dtol,
  diverged_stagnation,  ///< The true residual has stopped falling.
  diverged_singular,    ///< The residual is at rounding level, but x does not settle.
  diverged_breakdown,
  diverged_indefinite_mat,
  diverged_indefinite_pc,
  diverged_nanorinf,
  diverged_pc_failed,  ///< The preconditioner could not be built; `Report::failure` says why.
};

/// PETSc's spelling, such as "CONVERGED_RTOL".
[[nodiscard]] std::string_view name(Reason reason);

/// A sentence for people: what happened and, after a failure, what to try.
[[nodiscard]] std::string_view explain(Reason reason);

/// How one right-hand side fared. Both errors come from r = b - A x, computed afresh.
struct Outcome {
  Reason reason = Reason::converged_atol;
  int iterations = 0;
  double relative_residual = 0;  ///< |r| / |b| in the 2-norm.
  double backward_error = 0;     ///< |r| / (|A| |x| + |b|) in the infinity norm.

  [[nodiscard]] bool converged() const { return reason <= Reason::converged_its; }
};

struct Choice {
  Method method;
  Preconditioner preconditioner;

  bool operator==(const Choice&) const = default;
};

/// An attempt of the default solver that failed or ran out of its budget.
struct Trial : Outcome {
  Choice choice;
  std::string_view why;  ///< It was chosen.
};

/// Each field of the outcome is the worst over the columns.
struct [[nodiscard]] Report : Outcome {
  Method method = Method::automatic;  ///< What ran; never `automatic`.
  Preconditioner preconditioner = Preconditioner::automatic;
  std::string_view why;          ///< The default solver chose them. Empty if it did not.
  std::vector<Trial> abandoned;  ///< What it tried before. The times include these.
  double setup_seconds = 0;      ///< Spent by this call on plans and the preconditioner.
  double solve_seconds = 0;
  std::string failure;           ///< What is known of its cause, such as the row of a zero pivot.
  std::vector<double> history;   ///< If asked for: the monitored norm at each step of each attempt.
  std::vector<Outcome> columns;  ///< Empty for a single right-hand side.
};

}  // namespace sparsa
