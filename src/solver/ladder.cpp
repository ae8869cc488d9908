#include "solver/ladder.hpp"

#include "distributed/subdomain.hpp"
#include "solver/choice.hpp"

namespace sparsa::detail {
namespace {

// Nanoseconds on one core of an AMD EPYC (Zen 3), within a factor of two.
constexpr double step_per_entry = 4;        // Of A, in a step with an incomplete factor.
constexpr double factoring_per_entry = 60;  // Of one triangle of the factors.
constexpr double factoring_per_product = 0.4;

/// A GPU iterates about this much faster, while factoring stays on the host.
template <Scalar T>
double speed_of(const Subject<T>& subject) {
  return subject.is_on_gpu() ? 30 : 1;
}

/// Half of the default limit, so that running out of this is not taken for reaching that.
constexpr double longest_trial = 5000;

/// Limits on the entries of a shifted LU: over the estimate, and in any case.
constexpr double most_overfill = 10;
constexpr double always_affordable = 1e6;

/// Below this many rows, complete factors cost little more than a hierarchy.
constexpr Offset least_multigrid_rows = 10'000;

/// About a third of what a solve by multigrid costs, in steps with Jacobi. A matrix dominated by
/// its diagonal, as in a short time step, is solved by then.
/// A GPU also spends some 4 ms on launches and waits, which is many steps on a small matrix.
template <Scalar T>
double steps_before_multigrid(const Subject<T>& subject) {
  return 48 + (subject.is_on_gpu() ? 6e8 / (2e6 + static_cast<double>(subject.nnz())) : 0);
}

/// What Jacobi-CG needs at most. By Gershgorin's theorem, the spectrum is within `ratio` of 1.
double bound_on_steps(double ratio, double rtol) {
  return ratio < 1 ? std::sqrt((1 + ratio) / (1 - ratio)) * std::log(2 / rtol) / 2 : HUGE_VAL;
}

int steps(double count) { return static_cast<int>(std::min(count, 1e9)); }

/// Every rank would factor the whole matrix, and all may be on one node.
template <Scalar T>
Fill estimate_fill(const Subject<T>& subject) {
  const auto fits = [&](double entries) {
    // The library's two triangles, their CSR form and their plans; it counts them in an int.
    const double bytes = 6 * entries * (sizeof(T) + sizeof(Index)) * subject.ranks().size();
    const auto room = std::min(
        Device::cpu().context().memory_capacity(), subject.device().context().memory_capacity());
    return !on_any(
        subject.ranks(), bytes >= 0.5 * room || 2 * entries >= std::numeric_limits<int>::max());
  };
  if (!fits(0.5 * subject.nnz())) return {HUGE_VAL, HUGE_VAL};
  std::optional<Subdomain<T>> everything;
  if (const Distributed<T>* whole = subject.origin().whole)
    everything.emplace(*whole, whole_matrix, 1);
  const Matrix<T>& A = everything ? everything->matrix() : *subject.matrix();
  const auto offsets = A.offsets(Side::host);
  const auto columns = A.columns(Side::host);
  const Fill fill = estimate_fill_by_degree({offsets, columns});
  return fits(fill.entries) ? fill : Fill{HUGE_VAL, HUGE_VAL};
}

}  // namespace

template <Scalar T>
Ladder<T>::Ladder(const Subject<T>& subject, const Options& options)
    : subject_(subject), options_(options), first_(choose(subject, options)) {
  const bool is_free =
      options.method == Method::automatic && options.preconditioner == Preconditioner::automatic &&
      first_.preconditioner == Preconditioner::jacobi && subject.source() == subject.matrix();
  if (!is_free) return;
  seems_definite_ = first_.method == Method::cg;
  if (!seems_definite_) first_ = {Method::bcgs, Preconditioner::ilu};
  suits_multigrid_ = subject.shape().rows >= least_multigrid_rows &&
                     (seems_definite_ || subject.diagonal_has_one_sign());
  if (options.norm_type != NormType::none) stage_ = Stage::quick;
}

/// Even a 2-D mesh takes about so long to order and factor.
template <Scalar T>
double Ladder<T>::ordering_cost(Index columns) const {
  const double single = 30 + std::sqrt(static_cast<double>(subject_.shape().rows)) / 2;
  return speed_of(subject_) * std::max(single / std::max(columns, 1), 30.0);
}

template <Scalar T>
double Ladder<T>::factoring_cost(Index columns) const {
  const Fill fill = fill_.value_or(Fill{HUGE_VAL, HUGE_VAL});
  const double step = step_per_entry * (subject_.nnz() + 1) * std::max(columns, 1);
  return speed_of(subject_) *
         (factoring_per_entry * fill.entries + factoring_per_product * fill.work) / step;
}

template <Scalar T>
Choice Ladder<T>::with(Preconditioner complete) const {
  return choose(subject_,
      {.preconditioner = complete, .reuse_preconditioner = options_.reuse_preconditioner});
}

/// A step with Jacobi costs a third of one with a factor, and BiCGStab's is two of those. But
/// multigrid fails more often on a matrix that is not definite, so BiCGStab gets longer before it.
template <Scalar T>
double Ladder<T>::quick_budget(Index columns) const {
  if (!suits_multigrid_) return ordering_cost(columns) * (seems_definite_ ? 3 : 0.5);
  const double trial = steps_before_multigrid(subject_);
  if (!seems_definite_) return trial / 2;
  const double rtol = options_.rtol.value_or(default_rtol<T>);
  const bool must_win = bound_on_steps(subject_.off_diagonal_ratio(), rtol) <= 3 * trial;
  return must_win ? 3 * trial : trial;
}

template <Scalar T>
Rung Ladder<T>::rung(Index columns) const {
  using enum Preconditioner;
  switch (stage_) {
    case Stage::quick:
      return {first_,
          seems_definite_ ? "the matrix is Hermitian, and its diagonal has one sign"
                          : "the matrix is not Hermitian with a diagonal of one sign",
          steps(std::min(quick_budget(columns), longest_trial))};
    case Stage::multigrid:
      return {{seems_definite_ ? Method::cg : Method::gmres, gamg},
          "the matrix is large, and its diagonal has one sign",
          steps(std::min(ordering_cost(columns) / 2, longest_trial))};
    case Stage::sturdy:
      if (seems_definite_)
        return {
            {Method::cg, icc}, "complete factors would be costly", steps(factoring_cost(columns))};
      return {{Method::gmres, ilu}, "complete factors would be costly",
          steps(factoring_cost(columns)), Shift::nonzero};
    case Stage::cholesky:
    case Stage::lu:
      return {with(stage_ == Stage::lu ? lu : cholesky),
          "complete factors cost less than more iterations"};
    case Stage::shifted_cholesky:
    case Stage::shifted_lu:
      return {{Method::gmres,
                  stage_ == Stage::shifted_cholesky && subject_.is_hermitian() ? cholesky : lu},
          "the matrix is singular, but b may be in its range", 30, Shift::nonzero,
          std::max(most_overfill * 2 * fill_.value_or(Fill{}).entries, always_affordable)};
    case Stage::shifted_ilu:
      return {{Method::gmres, ilu}, "the matrix is singular, and its shifted factors fill in",
          steps(std::min(factoring_cost(columns), longest_trial)) + 30, Shift::nonzero};
    case Stage::patient:
      return {first_, "complete factors do not fit in memory"};
    default:
      return {first_, {}};
  }
}

template <Scalar T>
std::optional<typename Ladder<T>::Stage> Ladder<T>::direct_stage() {
  if (!fill_) fill_ = estimate_fill(subject_);
  if (!std::isfinite(fill_->entries)) return {};
  return seems_definite_ ? Stage::cholesky : Stage::lu;
}

template <Scalar T>
bool Ladder<T>::climb(const Outcome& failure, Index columns, bool has_rtol) {
  const Reason reason = failure.reason;
  const bool is_given_nan = !std::isfinite(subject_.infinity_norm()) ||
                            (failure.iterations == 0 && std::isnan(failure.relative_residual));
  // The tolerance is below what any method could reach.
  const bool is_at_rounding = has_rtol && reason == Reason::diverged_stagnation &&
                              failure.relative_residual < 1e-2 &&
                              failure.backward_error <= 2 * std::numeric_limits<Real<T>>::epsilon();
  if (reason == Reason::diverged_user || is_given_nan || is_at_rounding) return false;
  if (reason == Reason::diverged_indefinite_mat) seems_definite_ = suits_multigrid_ = false;

  std::optional<Stage> next;
  if (stage_ <= Stage::multigrid && failure.iterations >= options_.max_iterations) return false;
  if (stage_ == Stage::quick) quick_was_cut_ = reason == Reason::diverged_its;
  if (stage_ == Stage::quick && suits_multigrid_) {
    next = Stage::multigrid;
  } else if (stage_ == Stage::quick || stage_ == Stage::multigrid) {
    next = direct_stage();
    // A further trial pays only if it can be much longer than the first.
    if (factoring_cost(columns) > 10 * ordering_cost(columns)) next = Stage::sturdy;
  } else if (stage_ == Stage::sturdy) {
    next = direct_stage();
    if (!next && quick_was_cut_ && reason != Reason::diverged_its) next = Stage::patient;
  } else if (stage_ == Stage::cholesky) {
    next = Stage::lu;
  } else if (stage_ == Stage::lu && reason == Reason::diverged_pc_failed) {
    // Cholesky fills as estimated. LU pivots away from a tiny shift, and may fill to its limit.
    next = subject_.is_hermitian() ? Stage::shifted_cholesky : Stage::shifted_lu;
  } else if (stage_ == Stage::shifted_cholesky) {
    next = Stage::shifted_lu;
  }
  stage_ = next.value_or(stage_);
  return next.has_value();
}

template <Scalar T>
bool Ladder<T>::retreat() {
  if (stage_ == Stage::shifted_lu) {
    stage_ = Stage::shifted_ilu;
    return true;
  }
  if (stage_ != Stage::multigrid && stage_ != Stage::cholesky && stage_ != Stage::lu) return false;
  fill_ = {HUGE_VAL, HUGE_VAL};
  stage_ = Stage::sturdy;
  return true;
}

SPARSA_INSTANTIATE_CLASS(Ladder);

}  // namespace sparsa::detail
