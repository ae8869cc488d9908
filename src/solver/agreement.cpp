#include "solver/agreement.hpp"

#include <fmt/core.h>

#include "backend/collectives.hpp"

namespace sparsa::detail {

void agree_on(const Communicator& ranks, Options& options) {
  if (ranks.is_alone()) return;
  const auto same = [&](std::string_view option, const auto& value) {
    require_agreement(ranks, option, fmt::format("{}", value));
  };
  const auto number = [](auto choice) { return static_cast<int>(choice); };
  const Interval eigenvalues = options.chebyshev_eigenvalues.value_or(Interval{});
  same("-ksp_type", name(options.method));
  same("-pc_type", name(options.preconditioner));
  same("-sub_pc_type", name(options.sub.preconditioner));
  same("-ksp_norm_type", name(options.norm_type));
  same("-ksp_max_it", options.max_iterations);
  same("-ksp_atol", options.atol);
  same("-ksp_divtol", options.divtol);
  same("-ksp_gmres_restart", options.gmres.restart);
  same("-pc_asm_overlap", options.schwarz.overlap);
  same("-ksp_monitor", options.monitor);
  same("-ksp_monitor_true_residual", options.monitor_true_residual);
  same("the options of the method",
      fmt::format("{} {} {} {} {} {} {} {} {} {} {} {}", number(options.side),
          number(options.cg_type), number(options.gmres.refinement), number(options.schwarz.type),
          number(options.sor.sweep), number(options.sub.sor.sweep), options.richardson_scale,
          eigenvalues.low, eigenvalues.high, options.constant_null_space, options.history,
          options.error_if_not_converged));
  for (auto* callback : {&options.on_step, &options.on_progress}) {
    if (on_any(ranks, *callback != nullptr) && !*callback)
      *callback = [](const Step&) { return Next::go_on; };
  }
}

void require_same_solve(
    const Communicator& ranks, const Options& options, Index columns, std::optional<double> rtol) {
  if (ranks.is_alone()) return;
  if (!rtol) rtol = options.rtol;
  require_agreement(ranks, "a solve",
      fmt::format("{} columns, rtol {}, {} guess and {} preconditioner", columns,
          rtol ? fmt::format("{}", *rtol) : "unset", options.initial_guess_nonzero ? "a" : "no",
          options.reuse_preconditioner ? "a kept" : "a fresh"));
}

}  // namespace sparsa::detail
