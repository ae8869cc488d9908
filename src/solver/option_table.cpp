#include "solver/option_table.hpp"

#include <array>

#include "backend/fail.hpp"

namespace sparsa {
namespace detail {
namespace {

// Each in the order of its enum, and so with the default first.
constexpr auto method_names = std::to_array<std::string_view>({"auto", "cg", "bicg", "bcgs",
    "gmres", "fgmres", "minres", "tfqmr", "lsqr", "chebyshev", "richardson", "preonly"});
constexpr auto preconditioner_names = std::to_array<std::string_view>({"auto", "none", "jacobi",
    "pbjacobi", "sor", "ilu", "icc", "lu", "cholesky", "gamg", "bjacobi", "asm", "shell"});
constexpr auto ordering_names =
    std::to_array<std::string_view>({"auto", "natural", "rcm", "amd", "nd", "multicolor"});
constexpr auto shift_names =
    std::to_array<std::string_view>({"auto", "none", "nonzero", "positive_definite", "inblocks"});
constexpr auto solve_layout_names = std::to_array<std::string_view>({"auto", "csr"});
constexpr auto norm_names = std::to_array<std::string_view>(
    {"default", "unpreconditioned", "none", "preconditioned", "natural"});
constexpr auto side_names = std::to_array<std::string_view>({"default", "left", "right"});
constexpr auto cg_names = std::to_array<std::string_view>({"hermitian", "symmetric"});
constexpr auto refinement_names =
    std::to_array<std::string_view>({"refine_ifneeded", "refine_never", "refine_always"});
constexpr auto schwarz_names =
    std::to_array<std::string_view>({"auto", "basic", "restrict", "interpolate", "none"});
constexpr auto smoother_names = std::to_array<std::string_view>({"chebyshev", "richardson"});
constexpr auto precision_names = std::to_array<std::string_view>({"auto", "full"});

/// For an option whose choices all mean what is done anyway.
template <const auto& Names>
void check_choice(Options& /*options*/, Setting setting) {
  static_cast<void>(position_among(setting, Names));
}

constexpr auto only_agg = std::to_array<std::string_view>({"agg"});
constexpr auto only_jacobi = std::to_array<std::string_view>({"jacobi"});
constexpr auto only_preonly = std::to_array<std::string_view>({"preonly"});
constexpr auto only_rowl1 = std::to_array<std::string_view>({"rowl1"});
constexpr auto only_multiplicative = std::to_array<std::string_view>({"multiplicative"});
constexpr auto only_v = std::to_array<std::string_view>({"v"});

/// One inverse stands for each of PETSc's direct solves, and like `svd` takes a singular matrix.
void set_coarse_solve(Options& options, Setting setting) {
  constexpr auto names =
      std::to_array<std::string_view>({"jacobi", "lu", "cholesky", "svd", "bjacobi", "redundant"});
  options.multigrid.coarse_solve =
      position_among(setting, names) == 0 ? CoarseSolve::smoother : CoarseSolve::inverse;
}

template <bool Options::* Field>
void set_switch(Options& options, Setting setting) {
  options.*Field = truth_of(setting.value).value_or(true);
}

Layout layout_in(Setting setting) {
  const std::array names{name(Layout::automatic), name(Layout::csr), name(Layout::ell),
      name(Layout::dia), name(Layout::hyb)};
  return choice<Layout>(setting, names);
}

void set_layout(Options& options, Setting setting) { options.layout = layout_in(setting); }

void set_outer_layout(Options& options, Setting setting) {
  options.off_diagonal_layout = layout_in(setting);
}

void set_solve_layout(Options& options, Setting setting) {
  options.factor.layout = choice<SolveLayout>(setting, solve_layout_names);
}

template <SorSweep Sweep>
void set_sweep(Options& options, Setting setting) {
  if (truth_of(setting.value).value_or(true)) options.sor.sweep = Sweep;
}

constexpr auto table = std::to_array<OptionEntry>({
    {"ksp_type", "METHOD",
        "auto, cg, bicg, bcgs, gmres, fgmres, minres, tfqmr, lsqr, chebyshev, richardson or "
        "preonly",
        [](Options& o, Setting s) { o.method = choice<Method>(s, method_names); }},
    {"pc_type", "PRECONDITIONER",
        "auto, none, jacobi, pbjacobi, sor, ilu, icc, lu, cholesky, gamg, bjacobi or asm",
        [](Options& o, Setting s) {
          if (s.value == "hypre" || s.value == "ml" || s.value == "mg" || s.value == "amgx")
            fail("{} {} is not supported; the multigrid here is gamg", s.option, s.value);
          o.preconditioner = choice<Preconditioner>(s, preconditioner_names);
        }},
    {"ksp_rtol", "X", "Relative tolerance (1e-8; 1e-5 in single precision)",
        [](Options& o, Setting s) { o.rtol = real_number(s); }},
    {"ksp_atol", "X", "Absolute tolerance (0)",
        [](Options& o, Setting s) { o.atol = real_number(s); }},
    {"ksp_divtol", "X", "Growth of the residual that ends a solve (1e4)",
        [](Options& o, Setting s) { o.divtol = real_number(s); }},
    {"ksp_max_it", "N", "Iteration limit (10000)",
        [](Options& o, Setting s) { o.max_iterations = whole_number(s); }},
    {"ksp_norm_type", "NORM", "default, unpreconditioned, preconditioned, natural or none",
        [](Options& o, Setting s) { o.norm_type = choice<NormType>(s, norm_names); }},
    {"ksp_pc_side", "right|left", "For gmres, bcgs and tfqmr",
        [](Options& o, Setting s) { o.side = choice<PcSide>(s, side_names); }},
    {"ksp_cg_type", "hermitian|symmetric", "What cg takes a complex matrix for",
        [](Options& o, Setting s) { o.cg_type = choice<CgType>(s, cg_names); }},
    {"ksp_gmres_restart", "N", "Steps in a cycle of gmres (30)",
        [](Options& o, Setting s) { o.gmres.restart = whole_number(s); }},
    {"ksp_gmres_cgs_refinement_type", "WHEN", "refine_ifneeded, refine_never or refine_always",
        [](Options& o, Setting s) {
          o.gmres.refinement = choice<Refinement>(s, refinement_names);
        }},
    {"ksp_gmres_modifiedgramschmidt", "", "",
        [](Options& o, Setting s) {
          if (truth_of(s.value).value_or(true)) o.gmres.refinement = Refinement::always;
        }},
    {"ksp_richardson_scale", "X", "Damping (1)",
        [](Options& o, Setting s) { o.richardson_scale = real_number(s); }},
    {"ksp_chebyshev_eigenvalues", "LOW,HIGH", "Of the preconditioned matrix (estimated)",
        [](Options& o, Setting s) { o.chebyshev_eigenvalues = interval(s); }},
    {"ksp_constant_null_space", "", "The matrix maps a constant to zero",
        set_switch<&Options::constant_null_space>},
    {"ksp_initial_guess_nonzero", "", "Start from x", set_switch<&Options::initial_guess_nonzero>},
    {"ksp_reuse_preconditioner", "", "Keep the preconditioner when values change",
        set_switch<&Options::reuse_preconditioner>},
    {"ksp_error_if_not_converged", "", "Make failure an error",
        set_switch<&Options::error_if_not_converged>},
    {"ksp_monitor", "", "Print each step's residual norm", set_switch<&Options::monitor>},
    {"ksp_monitor_true_residual", "", "Print the true one beside it",
        set_switch<&Options::monitor_true_residual>},
    {"ksp_view", "", "Print the solver's settings", set_switch<&Options::view>},
    {"ksp_converged_reason", "", "Print why the solve ended",
        set_switch<&Options::converged_reason>},
    {"pc_factor_levels", "K", "Levels of fill (0)",
        [](Options& o, Setting s) { o.factor.levels = whole_number(s); }},
    {"pc_factor_mat_ordering_type", "ORDERING", "auto, natural, rcm, amd, nd or multicolor",
        [](Options& o, Setting s) { o.factor.ordering = choice<Ordering>(s, ordering_names); }},
    {"pc_factor_shift_type", "SHIFT", "auto, none, nonzero, positive_definite or inblocks",
        [](Options& o, Setting s) { o.factor.shift = choice<Shift>(s, shift_names); }},
    {"pc_factor_shift_amount", "X", "The first shift to try",
        [](Options& o, Setting s) { o.factor.shift_amount = real_number(s); }},
    {"pc_factor_zeropivot", "X", "Smallest pivot, relative to its diagonal entry",
        [](Options& o, Setting s) { o.factor.zero_pivot = real_number(s); }},
    {"pc_sor_omega", "X", "Relaxation factor (1)",
        [](Options& o, Setting s) { o.sor.omega = real_number(s); }},
    {"pc_sor_its", "N", "Sweeps (1)",
        [](Options& o, Setting s) { o.sor.iterations = whole_number(s); }},
    {"pc_sor_symmetric", "", "Sweep forward and back (the default)",
        set_sweep<SorSweep::symmetric>},
    {"pc_sor_forward", "", "Sweep forward only", set_sweep<SorSweep::forward>},
    {"pc_sor_backward", "", "Sweep backward only", set_sweep<SorSweep::backward>},
    {"pc_sor_local_symmetric", "", "", set_sweep<SorSweep::symmetric>},
    {"pc_sor_local_forward", "", "", set_sweep<SorSweep::forward>},
    {"pc_sor_local_backward", "", "", set_sweep<SorSweep::backward>},
    {"pc_asm_overlap", "N", "Layers of other ranks' rows in a block (1)",
        [](Options& o, Setting s) { o.schwarz.overlap = whole_number(s); }},
    {"pc_asm_type", "TYPE", "auto, basic, restrict, interpolate or none",
        [](Options& o, Setting s) { o.schwarz.type = choice<SchwarzType>(s, schwarz_names); }},
    {"pc_gamg_threshold", "X", "Weak couplings, relative to the diagonal (to the largest)",
        [](Options& o, Setting s) {
          // Of PETSc's list, one for each level, the first serves for all.
          o.multigrid.threshold = real_number({s.option, s.value.substr(0, s.value.find(','))});
        }},
    {"pc_gamg_reuse_interpolation", "", "Keep the aggregates when values change (true)",
        [](Options& o, Setting s) {
          o.multigrid.reuse_aggregates = truth_of(s.value).value_or(true);
        }},
    {"pc_mg_type", "TYPE", "", check_choice<only_multiplicative>},
    {"pc_gamg_coarse_eq_limit", "N", "Most rows of the last level (128 on a GPU, else 64)",
        [](Options& o, Setting s) { o.multigrid.coarse_limit = whole_number(s); }},
    {"pc_gamg_agg_nsmooths", "N", "Jacobi steps on the prolongator (1)",
        [](Options& o, Setting s) { o.multigrid.prolongator_smooths = whole_number(s); }},
    {"pc_gamg_precision", "auto|full", "Of the cycle; auto is single where that is safe",
        [](Options& o, Setting s) {
          o.multigrid.precision = choice<CyclePrecision>(s, precision_names);
        }},
    {"pc_gamg_type", "TYPE", "", check_choice<only_agg>},
    {"pc_mg_cycle_type", "TYPE", "", check_choice<only_v>},
    {"pc_mg_levels", "N", "Most levels (30)",
        [](Options& o, Setting s) { o.multigrid.max_levels = whole_number(s); }},
    {"mg_levels_ksp_type", "chebyshev|richardson", "The smoother, on l1-Jacobi",
        [](Options& o, Setting s) { o.multigrid.smoother = choice<Smoother>(s, smoother_names); }},
    {"mg_levels_ksp_max_it", "N", "Its steps, before and after (2)",
        [](Options& o, Setting s) { o.multigrid.smoother_steps = whole_number(s); }},
    {"mg_levels_ksp_richardson_scale", "X", "Its damping (1)",
        [](Options& o, Setting s) { o.multigrid.richardson_scale = real_number(s); }},
    {"mg_levels_pc_type", "TYPE", "", check_choice<only_jacobi>},
    {"mg_levels_pc_jacobi_type", "TYPE", "", check_choice<only_rowl1>},
    {"mg_coarse_ksp_type", "TYPE", "", check_choice<only_preonly>},
    {"mg_coarse_pc_type", "lu|jacobi", "Invert the last level, or only smooth it",
        set_coarse_solve},
    {"mat_block_size", "N", "Unknowns of a node, for pbjacobi and gamg (1)",
        [](Options& o, Setting s) { o.block_size = whole_number(s); }},
    {"mat_solve_storage_format", "auto|csr", "Layout for triangular solves", set_solve_layout},
    {"mat_cusparse_solve_storage_format", "F", "", set_solve_layout},
    {"mat_cusp_solve_storage_format", "F", "", set_solve_layout},
    {"log_view", "", "Print each operation's time, flops and copies",
        set_switch<&Options::log_view>},
    {"mat_storage_format", "auto|csr|ell|dia|hyb", "Layout for multiplies", set_layout},
    {"mat_mult_storage_format", "F", "", set_layout},
    {"mat_mult_diag_storage_format", "F", "", set_layout},
    {"mat_cusparse_mult_diag_storage_format", "F", "", set_layout},
    {"mat_cusp_mult_diag_storage_format", "F", "", set_layout},
    {"mat_mult_offdiag_storage_format", "F", "The same for the columns of other ranks",
        set_outer_layout},
    {"mat_cusparse_mult_offdiag_storage_format", "F", "", set_outer_layout},
    {"mat_cusp_mult_offdiag_storage_format", "F", "", set_outer_layout},
    {"mat_cusparse_storage_format", "F", "", set_layout},
    {"mat_cusparse_mult_storage_format", "F", "", set_layout},
    {"mat_cusp_storage_format", "F", "", set_layout},
    {"mat_cusp_mult_storage_format", "F", "", set_layout},
});

constexpr auto ignored = std::to_array<std::string_view>({"ksp_cg_single_reduction",
    "ksp_check_norm_iteration", "ksp_lag_norm", "pc_jacobi_fixdiagonal", "pc_factor_fill",
    "pc_factor_in_place", "pc_factor_reuse_fill", "pc_factor_reuse_ordering",
    "pc_factor_diagonal_fill", "ksp_gmres_classicalgramschmidt", "ksp_gmres_preallocate",
    "ksp_gmres_haptol", "ksp_gmres_breakdown_tolerance", "ksp_chebyshev_esteig",
    "ksp_chebyshev_esteig_steps", "ksp_chebyshev_esteig_noisy", "ksp_lsqr_exact_mat_norm",
    "pc_asm_blocks", "pc_bjacobi_blocks", "pc_gamg_square_graph", "pc_gamg_aggressive_coarsening",
    "pc_gamg_sym_graph", "pc_gamg_aggressive_square_graph", "pc_gamg_mis_k_minimum_degree_ordering",
    "pc_gamg_use_sa_esteig", "pc_mg_galerkin", "mg_coarse_pc_factor_mat_solver_type",
    "pc_gamg_threshold_scale", "pc_gamg_repartition", "pc_gamg_process_eq_limit",
    "pc_gamg_esteig_ksp_type", "pc_gamg_esteig_ksp_max_it", "mg_levels_ksp_chebyshev_esteig",
    "mg_levels_esteig_ksp_type", "mg_levels_esteig_ksp_max_it", "mg_coarse_sub_pc_type"});

}  // namespace

std::span<const OptionEntry> option_table() { return table; }
std::span<const std::string_view> ignored_options() { return ignored; }

}  // namespace detail

std::string_view name(NormType type) {
  return detail::norm_names.at(static_cast<std::size_t>(type));
}

std::string_view name(Method method) {
  return detail::method_names.at(static_cast<std::size_t>(method));
}

std::string_view name(Preconditioner preconditioner) {
  return detail::preconditioner_names.at(static_cast<std::size_t>(preconditioner));
}

}  // namespace sparsa
