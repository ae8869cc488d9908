#include "solver/attempt.hpp"

#include "backend/collectives.hpp"
#include "backend/fail.hpp"
#include "backend/log.hpp"
#include "matrix/checks.hpp"
#include "solver/schwarz.hpp"
#include "solver/watch.hpp"

namespace sparsa::detail {
namespace {

PcSide side_for(const Options& options) {
  const Method method = options.method;
  if (method != Method::gmres && method != Method::bcgs && method != Method::tfqmr)
    return PcSide::automatic;
  if (options.preconditioner == Preconditioner::none) return PcSide::right;
  if (options.side != PcSide::automatic) return options.side;
  return options.norm_type == NormType::preconditioned ? PcSide::left : PcSide::right;
}

/// No longer than can be of use, since the whole basis is allocated at once.
GmresOptions cycle_for(const Options& options, Offset rows) {
  const Offset useful = std::min<Offset>(rows, options.max_iterations);
  return {static_cast<int>(std::clamp<Offset>(useful, 1, options.gmres.restart)),
      options.gmres.refinement};
}

template <Scalar T>
std::unique_ptr<Preconditioning<T>> preconditioning_for(
    const Subject<T>& subject, const Options& options) {
  const Preconditioner kind = options.preconditioner;
  const auto [rows, cols] = subject.shape();
  if (kind == Preconditioner::none)
    return no_preconditioning<T>(subject.device(), subject.own_shape().cols, options.method);
  if (kind == Preconditioner::shell) {
    if (subject.shell() == nullptr) fail("-pc_type shell needs an operator from precondition_with");
    return given_preconditioning(*subject.shell());
  }
  if (subject.source() == nullptr) {
    fail("-pc_type {} needs entries, which an operator lacks: give precondition_with a matrix",
        name(kind));
  }
  if (rows != cols && kind != Preconditioner::jacobi)
    fail("-pc_type {} needs a square matrix, not {} x {}: use none or jacobi", name(kind), rows,
        cols);
  const Origin<T> origin = subject.origin();
  return origin.whole != nullptr && kind != Preconditioner::jacobi
             ? schwarz_preconditioning(origin, options)
             : make_preconditioning(origin, options);
}

Outcome outcome_of(const Verdict& verdict, double matrix_norm) {
  return {verdict.reason(), verdict.iterations(), ratio(verdict.whole_r.plain, verdict.b.plain),
      ratio(verdict.whole_r.largest, matrix_norm * verdict.largest_x + verdict.b.largest)};
}

void keep_worst(Outcome& worst, const Outcome& other) {
  worst = {std::max(worst.reason, other.reason), std::max(worst.iterations, other.iterations),
      larger(worst.relative_residual, other.relative_residual),
      larger(worst.backward_error, other.backward_error)};
}

}  // namespace

template <Scalar T>
Attempt<T>::Attempt(Subject<T>& subject, Options options)
    : subject_(subject), asked_side_(options.side), options_(std::move(options)) {
  if (subject.ranks().is_alone()) options_ = for_one_block(std::move(options_));
  options_.side = side_for(options_);
  preconditioning_ = preconditioning_for(subject, options_);
}

template <Scalar T>
bool Attempt<T>::switch_to(Method method) {
  if (method == options_.method) return true;
  if (preconditioning_->general() == nullptr) return false;
  options_.method = method;
  options_.side = asked_side_;
  options_.side = side_for(options_);
  driver_.reset();
  return true;
}

template <Scalar T>
KrylovMethod<T> Attempt<T>::make_method(Index columns, bool has_general) const {
  switch (options_.method) {
    case Method::cg:
      if constexpr (is_complex<T>) {
        if (options_.cg_type == CgType::symmetric) return symmetric_cg<T>();
      }
      return cg<T>();
    case Method::bicg:
      return bicg<T>();
    case Method::bcgs:
      return bcgs<T>();
    case Method::gmres:
    case Method::fgmres:
      return gmres<T>(subject_.device(), subject_.ranks(), {subject_.own_shape().rows, columns},
          cycle_for(options_, subject_.shape().rows),
          has_general && (options_.method == Method::fgmres || preconditioning_->is_rounded())
              ? Flexibility::flexible
              : Flexibility::fixed);
    case Method::minres:
      return minres<T>();
    case Method::tfqmr:
      return tfqmr<T>();
    case Method::lsqr:
      return lsqr<T>();
    case Method::chebyshev:
      return chebyshev<T>(options_.chebyshev_eigenvalues);
    case Method::richardson:
      return richardson<T>(options_.richardson_scale);
    default:
      return preonly<T>();
  }
}

template <Scalar T>
bool Attempt<T>::set_up_preconditioner(Index columns, bool needs_adjoint) {
  const std::uint64_t version = subject_.source_version();
  const auto before = std::exchange(built_from_, {});
  const bool rebuilds = !before || (before != version && !options_.reuse_preconditioner);
  failure_.clear();
  try {
    const Occasion occasion{rebuilds, needs_adjoint, columns, subject_.infinity_norm()};
    if (preconditioning_->set_up(occasion) || !before) driver_.reset();
    built_from_ = rebuilds ? version : before;
  } catch (const ZeroPivot& error) {
    driver_.reset();
    failure_ = error.what();
  }
  return rebuilds;
}

template <Scalar T>
void Attempt<T>::set_up(Index columns) {
  const bool needs_adjoint = options_.method == Method::bicg || options_.method == Method::lsqr;
  const bool is_shell = options_.preconditioner == Preconditioner::shell;
  if (needs_adjoint) subject_.prepare_adjoint(name(options_.method));
  if (needs_adjoint && is_shell) subject_.shell()->require_adjoint(name(options_.method));
  if (set_up_preconditioner(columns, needs_adjoint) || is_shell) studied_.reset();

  if (!driver_ || std::ssize(driver_->columns()) != columns ||
      arrangement_ != subject_.arrangement()) {
    driver_.reset();
    studied_.reset();
    if (columns == 0) return;
    System<T> system = subject_.system();
    if (built_from_) {
      system.M = preconditioning_->scaling();
      system.general = preconditioning_->general();
    }
    system.is_preconditioned_on_left = options_.side == PcSide::left;
    system.is_least_squares = options_.method == Method::lsqr;
    driver_ = std::make_unique<Driver<T>>(
        system, make_method(columns, system.general != nullptr), columns);
    arrangement_ = subject_.arrangement();
  }
  if (on_any(subject_.ranks(), studied_ != subject_.version())) driver_->study();
  studied_ = subject_.version();
}

template <Scalar T>
Criteria Attempt<T>::criteria_for(std::optional<double> rtol, int budget) const {
  const bool fixed_work =
      options_.method == Method::preonly && !is_complete(options_.preconditioner);
  return {.rtol = rtol.value_or(default_rtol<T>),
      .atol = options_.atol,
      .divtol = divergence_limit(options_),
      .epsilon = std::numeric_limits<Real<T>>::epsilon(),
      .max_iterations = built_from_ ? std::min(options_.max_iterations, budget) : 0,
      // Ten times what a Krylov method needs in exact arithmetic.
      .patience = static_cast<int>(std::clamp<Offset>(10 * subject_.shape().cols, 500, 1 << 30)),
      .norm_type = fixed_work ? NormType::none : options_.norm_type,
      .accepts_precision_limit = !rtol};
}

template <Scalar T>
std::string Attempt<T>::diagnosis() const {
  if (!built_from_) return failure_;
  const bool needs_hermitian =
      options_.method == Method::minres ||
      (options_.method == Method::cg && options_.cg_type == CgType::hermitian);
  if (!needs_hermitian || subject_.matrix() == nullptr || subject_.is_hermitian()) return {};
  return fmt::format("{} needs a {} matrix, and this one is not: try -ksp_type gmres or bcgs{}",
      name(options_.method), is_complex<T> ? "Hermitian" : "symmetric",
      is_complex<T> ? ", or for a complex symmetric one, cg with -ksp_cg_type symmetric" : "");
}

template <Scalar T>
void Attempt<T>::run(
    const Vector<T>& b, Vector<T>& x, std::optional<double> rtol, int budget, Report& report) {
  static_cast<Outcome&>(report) = {};
  report.columns.clear();
  report.failure.clear();
  if (!driver_) return;
  const bool guessed = options_.initial_guess_nonzero;
  const bool conjugates = subject_.conjugates();
  const auto in = b.read(Side::device);
  const auto out = guessed ? x.update(Side::device) : x.write(Side::device);
  Request<T> request{numbers(in), numbers(out), criteria_for(rtol, budget), guessed, conjugates,
      subject_.infinity_norm()};
  if (options_.method == Method::lsqr) subject_.add_column_sizes(request);
  Watch<T> watch(options_, report.history);
  if (conjugates && guessed) conjugate(x);
  const auto finish = [&] {
    running_ = nullptr;
    if (conjugates) conjugate(x);
  };
  running_ = &request;
  try {
    driver_->solve(request, watch);
  } catch (...) {
    finish();
    throw;
  }
  finish();

  for (const AnyColumn& column : driver_->columns()) {
    Outcome outcome = outcome_of(column.verdict, subject_.infinity_norm());
    if (!built_from_) outcome.reason = Reason::diverged_pc_failed;
    keep_worst(report, outcome);
    if (b.cols() > 1) report.columns.push_back(outcome);
  }
  if (!report.converged() && report.reason != Reason::diverged_user) report.failure = diagnosis();
}

template <Scalar T>
void Attempt<T>::form_solution(Vector<T>& x) const {
  require_fit(x, {subject_.own_shape().cols, std::ssize(driver_->columns())}, subject_.device(),
      "current_solution", "the vector");
  const Number<T>* corrections = driver_->corrections();
  const auto out = x.write(Side::device);
  for (Offset j = 0; j < x.cols(); ++j) {
    Vector<T> column = as_vector<T>(numbers(out) + j * x.rows(), {x.rows(), 1}, x.device());
    form_column(*driver_, *running_, corrections, j, column);
    if (subject_.conjugates()) conjugate(column);
  }
}

template <Scalar T>
bool Attempt<T>::deserves_retry(const Outcome& outcome) {
  if (options_.reuse_preconditioner || !preconditioning_->reconsider(outcome)) return false;
  built_from_.reset();
  return true;
}

template <Scalar T>
void Attempt<T>::precondition(const Vector<T>& x, Vector<T>& y) const {
  if (!built_from_) throw Error(Error::Kind::not_converged, failure_);
  if (!driver_) return;
  if (!subject_.conjugates()) return apply(driver_->preconditioner(), Op::plain, x, y);
  Vector<T> conjugated(x.shape(), x.read(Side::device), x.device());
  conjugate(conjugated);
  apply(driver_->preconditioner(), Op::plain, conjugated, y);
  conjugate(y);
}

SPARSA_INSTANTIATE_CLASS(Attempt);

}  // namespace sparsa::detail
