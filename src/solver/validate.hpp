// The ranges of the options, however they were given.
#pragma once

#include "backend/fail.hpp"
#include "factor/factor_state.hpp"
#include "sparsa/options.hpp"

namespace sparsa::detail {

// Each test is written so that a NaN fails it.

inline void validate_rtol(double rtol) {
  if (!(rtol >= 0 && rtol < 1)) fail("-ksp_rtol must be at least 0 and below 1, not {}", rtol);
}

inline void validate(const SorOptions& sor) {
  if (!(sor.omega > 0 && sor.omega < 2))
    fail("-pc_sor_omega must be between 0 and 2, not {}", sor.omega);
  if (sor.iterations < 1) fail("-pc_sor_its must be at least 1, not {}", sor.iterations);
}

inline void validate(const MultigridOptions& multigrid) {
  const auto require_within = [](std::string_view option, int value, int low, int high) {
    if (value < low || value > high) fail("{} must be {} to {}, not {}", option, low, high, value);
  };
  constexpr int any = std::numeric_limits<int>::max();
  require_within("-pc_gamg_coarse_eq_limit", multigrid.coarse_limit.value_or(1), 1, any);
  require_within("-pc_mg_levels", multigrid.max_levels, 1, any);
  require_within("-pc_gamg_agg_nsmooths", multigrid.prolongator_smooths, 0, 3);
  require_within("-mg_levels_ksp_max_it", multigrid.smoother_steps, 1, 16);
  if (const double threshold = multigrid.threshold.value_or(0); !(threshold < 1))
    fail("-pc_gamg_threshold must be below 1, not {}", threshold);
  if (const double scale = multigrid.richardson_scale; !(scale > 0 && scale < 2))
    fail("-mg_levels_ksp_richardson_scale must be between 0 and 2, not {}", scale);
}

inline void validate(const Options& options) {
  if (options.rtol) validate_rtol(*options.rtol);
  validate(options.factor);
  validate(options.sor);
  validate(options.multigrid);
  validate(options.sub.factor);
  validate(options.sub.sor);
  validate(options.sub.multigrid);
  if (options.schwarz.overlap < 0)
    fail("-pc_asm_overlap must be at least 0, not {}", options.schwarz.overlap);
  if (options.sub.preconditioner >= Preconditioner::bjacobi)
    fail("-sub_pc_type cannot be {}", name(options.sub.preconditioner));
  if (options.gmres.restart < 1)
    fail("-ksp_gmres_restart must be at least 1, not {}", options.gmres.restart);
  if (!std::isnormal(options.richardson_scale))
    fail("-ksp_richardson_scale must be finite and not zero, not {}", options.richardson_scale);
  if (const auto [low, high] = options.chebyshev_eigenvalues.value_or(Interval{1, 1});
      !(low <= high && (low > 0 || high < 0) && std::isfinite(high - low))) {
    fail("-ksp_chebyshev_eigenvalues must ascend and have one sign, not be {},{}", low, high);
  }
  if (options.side == PcSide::left &&
      (options.method == Method::fgmres || options.method == Method::lsqr))
    fail("-ksp_type {} is preconditioned on the right only", name(options.method));
  if (options.block_size < 1)
    fail("-mat_block_size must be at least 1, not {}", options.block_size);
  if (!(options.atol >= 0)) fail("-ksp_atol must be at least 0, not {}", options.atol);
  if (!(options.divtol > 1)) fail("-ksp_divtol must be above 1, not {}", options.divtol);
  if (options.max_iterations < 0)
    fail("-ksp_max_it must be at least 0, not {}", options.max_iterations);
}

}  // namespace sparsa::detail
