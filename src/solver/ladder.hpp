// The default solver: cheap attempts first, each with a budget, up to a complete factorisation.
//
// Budgets count work and not time, so that a solve has the same bits on every run.
#pragma once

#include <string_view>

#include "factor/host/orderings.hpp"
#include "solver/attempt.hpp"

namespace sparsa::detail {

struct Rung {
  Choice choice;
  std::string_view why;
  int budget = std::numeric_limits<int>::max();  ///< Iterations.
  Shift shift = Shift::automatic;
  double entry_limit = FactorOptions().entry_limit;
};

/// It has a single rung unless the options leave both method and preconditioner to it.
template <Scalar T>
class Ladder {
 public:
  /// For a subject that is up to date, and outlives it.
  Ladder(const Subject<T>& subject, const Options& options);

  [[nodiscard]] Choice first() const { return first_; }
  [[nodiscard]] Rung rung(Index columns) const;

  /// Moves up after the rung has failed so. Returns whether there is a better one to try.
  [[nodiscard]] bool climb(const Outcome& failure, Index columns, bool has_rtol);

  /// The same after it has run out of memory.
  [[nodiscard]] bool retreat();

  /// Whether a complete factorisation has met a zero pivot.
  [[nodiscard]] bool has_found_singular() const { return stage_ >= Stage::shifted_cholesky; }

 private:
  enum class Stage : std::uint8_t {
    only,
    quick,
    multigrid,
    sturdy,
    cholesky,
    lu,
    patient,
    shifted_cholesky,
    shifted_lu,
    shifted_ilu
  };

  /// In iterations.
  [[nodiscard]] double quick_budget(Index columns) const;
  [[nodiscard]] double ordering_cost(Index columns) const;
  [[nodiscard]] double factoring_cost(Index columns) const;

  /// Estimates the factors, and returns the stage that makes them if they fit.
  [[nodiscard]] std::optional<Stage> direct_stage();
  [[nodiscard]] Choice with(Preconditioner complete) const;

  const Subject<T>& subject_;
  const Options& options_;
  Stage stage_ = Stage::only;
  Choice first_;
  bool seems_definite_ = false;
  bool suits_multigrid_ = false;
  bool quick_was_cut_ = false;
  std::optional<Fill> fill_;  ///< Infinite if the factors do not fit.
};

}  // namespace sparsa::detail
