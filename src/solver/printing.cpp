// Outcomes in words.
#include "solver/printing.hpp"

#include "solver/attempt.hpp"

#include <fmt/core.h>

#include <array>

namespace sparsa {
namespace {

struct Wording {
  std::string_view name;
  std::string_view explanation;
};

/// In the order of `Reason`.
constexpr auto wordings = std::to_array<Wording>({
    {"CONVERGED_ATOL", "The residual is within the absolute tolerance."},
    {"CONVERGED_RTOL", "The residual is within the relative tolerance."},
    {"CONVERGED_RTOL_NORMAL", "This is a least-squares solution: no x has a smaller residual."},
    {"CONVERGED_PRECISION_LIMIT",
        "The residual is as small as rounding allows, and the solution has settled."},
    {"CONVERGED_ITS", "The fixed number of iterations is done."},
    {"DIVERGED_ITS",
        "The iteration limit was reached. Try a stronger preconditioner (-pc_type ilu, icc or lu), "
        "or a larger -ksp_max_it."},
    {"DIVERGED_USER", "The solve was stopped before it converged."},
    {"DIVERGED_DTOL",
        "The residual grew past -ksp_divtol. Try -ksp_type gmres, whose residual cannot grow, or "
        "another -pc_type."},
    {"DIVERGED_STAGNATION",
        "The true residual stopped falling. If it is small, try a larger -ksp_rtol or double "
        "precision; if not, a stronger preconditioner (-pc_type ilu or lu)."},
    {"DIVERGED_SINGULAR",
        "The matrix is numerically singular: the residual is at rounding level, but the solution "
        "does not settle. Check the boundary conditions, give the null space, or try double "
        "precision."},
    {"DIVERGED_BREAKDOWN",
        "The method divided by zero. Try another -ksp_type or -pc_type; or, if the matrix may be "
        "singular, -ksp_type lsqr."},
    {"DIVERGED_INDEFINITE_MAT",
        "CG needs a definite matrix, and this one is not. Try -ksp_type minres or gmres."},
    {"DIVERGED_INDEFINITE_PC",
        "The method needs a definite preconditioner, and this one is not. Try -ksp_type gmres."},
    {"DIVERGED_NANORINF",
        "A NaN or Inf appeared. Check the matrix, right-hand side and initial guess for one."},
    {"DIVERGED_PC_FAILED", "The preconditioner could not be built."},
});
static_assert(wordings.size() == static_cast<std::size_t>(Reason::diverged_pc_failed) + 1);

}  // namespace

std::string_view name(Reason reason) { return wordings.at(static_cast<std::size_t>(reason)).name; }

std::string_view explain(Reason reason) {
  return wordings.at(static_cast<std::size_t>(reason)).explanation;
}

namespace detail {

void print_step(const Options& options, int iteration, const StepNorms& norms) {
  if (iteration == 0 && !options.prefix.empty())
    fmt::print("  Residual norms for {} solve.\n", options.prefix);
  if (options.monitor) fmt::print("{:3} KSP Residual norm {:14.12e}\n", iteration, norms.monitored);
  if (options.monitor_true_residual) {
    fmt::print(
        "{:3} KSP {} resid norm {:14.12e} true resid norm {:14.12e} ||r(i)||/||b|| {:14.12e}\n",
        iteration, name(norms.type), norms.monitored, norms.truth, norms.relative_truth);
  }
  std::fflush(stdout);
}

void print_reason(const Options& options, const Outcome& outcome) {
  fmt::print("Linear {}{}solve {} due to {} iterations {}\n", options.prefix,
      options.prefix.empty() ? "" : " ", outcome.converged() ? "converged" : "did not converge",
      name(outcome.reason), outcome.iterations);
  std::fflush(stdout);
}

void print_view(const Options& options, double rtol, const std::string& preconditioner,
    const std::string& matrix) {
  const std::string prefix = options.prefix.empty() ? "" : fmt::format(" ({})", options.prefix);
  const Method method = options.method;
  fmt::print("KSP Object:{}\n  type: {}\n", prefix, name(method));
  if (method == Method::gmres || method == Method::fgmres)
    fmt::print("    restart={}\n", options.gmres.restart);
  if (method == Method::cg && options.cg_type == CgType::symmetric)
    fmt::print("    variant symmetric\n");
  if (method == Method::richardson) fmt::print("    damping factor={}\n", options.richardson_scale);
  fmt::print("  maximum iterations={}, {}\n", options.max_iterations,
      options.initial_guess_nonzero ? "nonzero initial guess" : "initial guess is zero");
  fmt::print("  tolerances: relative={}, absolute={}, divergence={}\n", rtol, options.atol,
      divergence_limit(options));
  if (options.side != PcSide::automatic)
    fmt::print("  {} preconditioning\n", options.side == PcSide::left ? "left" : "right");
  fmt::print("  norm type: {}\n", name(options.norm_type));

  const Preconditioner kind = options.preconditioner;
  fmt::print("PC Object:{}\n  type: {}\n", prefix, name(kind));
  if (kind == Preconditioner::ilu || kind == Preconditioner::icc)
    fmt::print("    {} levels of fill\n", options.factor.levels);
  if (kind == Preconditioner::sor)
    fmt::print("    iterations={}, omega={}\n", options.sor.iterations, options.sor.omega);
  if (kind == Preconditioner::pbjacobi) fmt::print("    block size {}\n", options.block_size);
  fmt::print("{}Mat Object:\n  {}\n", preconditioner, matrix);
  std::fflush(stdout);
}

}  // namespace detail
}  // namespace sparsa
