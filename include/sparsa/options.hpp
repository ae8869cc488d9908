// Solver options, as a struct or under PETSc's names.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sparsa/factor.hpp"
#include "sparsa/matrix.hpp"

namespace sparsa {

enum class Method : std::uint8_t {
  automatic,  ///< See `default_choice`.
  cg,
  bicg,
  bcgs,
  gmres,
  fgmres,  ///< GMRES for a preconditioner that may differ from step to step.
  minres,
  tfqmr,
  lsqr,  ///< Least squares, for any shape.
  chebyshev,
  richardson,
  preonly,  ///< One use of the preconditioner; with a complete factor, refined and judged as usual.
};

enum class Preconditioner : std::uint8_t {
  automatic,
  none,
  jacobi,
  pbjacobi,  ///< Jacobi on diagonal blocks of `block_size`.
  sor,
  ilu,
  icc,
  lu,
  cholesky,
  gamg,     ///< Algebraic multigrid by smoothed aggregation.
  bjacobi,  ///< `Options::sub` on each rank's diagonal block.
  schwarz,  ///< `asm`: the same on blocks that overlap.
  shell,    ///< The caller's own; see `Solver::precondition_with`.
};

/// What CG takes a complex matrix for.
enum class CgType : std::uint8_t { hermitian, symmetric };

/// For GMRES, BiCGStab and TFQMR. `automatic` is the right, unless the norm is `preconditioned`.
enum class PcSide : std::uint8_t { automatic, left, right };

/// When GMRES orthogonalises a vector a second time.
enum class Refinement : std::uint8_t { if_needed, never, always };

struct GmresOptions {
  int restart = 30;
  Refinement refinement = Refinement::if_needed;
};

struct Interval {
  double low = 0;
  double high = 0;
};

enum class SorSweep : std::uint8_t { symmetric, forward, backward };

struct SorOptions {
  double omega = 1;
  int iterations = 1;
  SorSweep sweep = SorSweep::symmetric;
};

/// Both scale by the l1 norms of the rows, so `richardson` is l1-Jacobi.
enum class Smoother : std::uint8_t { chebyshev, richardson };

enum class CoarseSolve : std::uint8_t { inverse, smoother };

/// `automatic` keeps the cycle in single precision where that costs no convergence.
enum class CyclePrecision : std::uint8_t { automatic, full };

struct MultigridOptions {
  /// Entries up to this, relative to their two diagonal entries, are weak. If it is not given, they
  /// are compared with the largest in their row and column.
  std::optional<double> threshold{};

  std::optional<int> coarse_limit{};  ///< Coarsening goes on while a level has more rows.
  int max_levels = 30;
  int prolongator_smooths = 1;
  bool reuse_aggregates = true;  ///< For new values, until they do badly.

  Smoother smoother = Smoother::chebyshev;
  int smoother_steps = 2;  ///< Before the coarse correction, and again after it.
  double richardson_scale = 1;
  CoarseSolve coarse_solve = CoarseSolve::inverse;
  CyclePrecision precision = CyclePrecision::automatic;
};

/// The preconditioner of each block of `bjacobi` and `asm`.
struct SubOptions {
  Preconditioner preconditioner = Preconditioner::ilu;
  FactorOptions factor{};
  SorOptions sor{};
  MultigridOptions multigrid{};
};

/// A block reads x in its overlap (`restricted`), adds to y there (`interpolate`), does both
/// (`basic`) or neither. `automatic` is `basic` for CG and MINRES, and else `restricted`.
enum class SchwarzType : std::uint8_t { automatic, basic, restricted, interpolate, none };

struct SchwarzOptions {
  int overlap = 1;  ///< Steps in the matrix's graph.
  SchwarzType type = SchwarzType::automatic;
};

enum class NormType : std::uint8_t {
  automatic,         ///< The residual must be small both as it is and with the rows equilibrated.
  unpreconditioned,  ///< The first test alone.
  none,              ///< No test: run `max_iterations` steps.
  preconditioned,    ///< Both tests, while monitors show |M r|.
  natural,           ///< Both tests, while monitors show the root of r^H M r.
};

/// A solve under way. With several right-hand sides, each figure is the largest.
struct Step {
  int iteration;
  double residual_norm;      ///< As `monitor` prints it.
  double relative_residual;  ///< |r| / |b|, by the method's own recurrence.
  double seconds;            ///< Since iteration 0.
};

/// `stop` ends the solve as DIVERGED_USER, with the x that it has reached.
enum class Next : std::uint8_t { go_on, stop };

/// The value of `-ksp_type`, `-pc_type` or `-ksp_norm_type`.
[[nodiscard]] std::string_view name(NormType type);
[[nodiscard]] std::string_view name(Method method);
[[nodiscard]] std::string_view name(Preconditioner preconditioner);

struct Options {
  Method method = Method::automatic;
  Preconditioner preconditioner = Preconditioner::automatic;

  /// Strict if given. Otherwise 1e-8 (1e-5 in single precision), or as near as rounding allows.
  std::optional<double> rtol{};
  double atol = 0;
  double divtol = 1e4;
  int max_iterations = 10000;
  NormType norm_type = NormType::automatic;

  PcSide side = PcSide::automatic;
  CgType cg_type = CgType::hermitian;
  GmresOptions gmres{};
  double richardson_scale = 1;
  std::optional<Interval> chebyshev_eigenvalues{};  ///< Of M A. Estimated if not given.

  FactorOptions factor{};
  SorOptions sor{};
  MultigridOptions multigrid{};
  SubOptions sub{};
  SchwarzOptions schwarz{};
  int block_size = 1;  ///< The unknowns of a node, for `pbjacobi` and `gamg`.

  /// A maps the vector of ones to zero, as in a pure Neumann problem. See `Solver::set_null_space`.
  bool constant_null_space = false;

  /// Start from what x holds, not from zero.
  bool initial_guess_nonzero = false;

  /// Keep the preconditioner when the matrix's values change. SOR has nothing to keep.
  bool reuse_preconditioner = false;
  bool error_if_not_converged = false;

  /// Print, in PETSc's line formats, each step's residual norm and why the solve ended.
  bool monitor = false;
  bool monitor_true_residual = false;
  bool converged_reason = false;
  bool view = false;
  std::string prefix{};  ///< Names the solver in those lines.

  /// These two, like the monitors, make the host wait for each step.
  bool history = false;
  std::function<Next(const Step&)> on_step{};

  /// Called at iteration 0 and then about every 50 ms, at no cost to the iteration.
  std::function<Next(const Step&)> on_progress{};

  /// Turn on the log of `sparsa/log.hpp` and print it when the program ends.
  bool log_view = false;

  /// Set on the matrix, or on a distributed one's two blocks, when a solver is made.
  std::optional<Layout> layout{};
  std::optional<Layout> off_diagonal_layout{};

  /// Reads PETSc's options, such as `-ksp_type cg`, or `-PREFIXksp_type cg`. A misspelt one is an
  /// error that names the nearest known one. Other arguments are left alone.
  static Options parse(int argc, const char* const* argv, std::string_view prefix = "");
  static Options parse(std::string_view text, std::string_view prefix = "");

  /// The same, removing from `arguments` what it read.
  static Options take(std::vector<std::string>& arguments, std::string_view prefix = "");

  /// One line for each option.
  static std::string help();
};

}  // namespace sparsa
