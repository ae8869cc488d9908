#include "solver/watch.hpp"

#include "backend/collectives.hpp"
#include "sparsa/distributed.hpp"

namespace sparsa::detail {
namespace {

void keep_largest(double& largest, double other) { largest = larger(largest, other); }

/// Forms x as it stands, and the norms of its residual.
template <Scalar T>
StepNorms true_norms(const Driver<T>& driver, const Request<T>& request, NormType type) {
  const System<T>& system = driver.system();
  const auto [rows, cols] = system.shape;
  const Number<T>* corrections = driver.corrections();
  Vector<T> x(cols, system.device);
  Vector<T> r(rows, system.device);
  StepNorms norms{type};
  for (Offset j = 0; const AnyColumn& state : driver.columns()) {
    form_column(driver, request, corrections, j, x);
    apply(*system.A, Op::plain, x, r);
    if (request.conjugates_b) conjugate(r);
    aypx(-1, as_vector<T>(request.b + j++ * rows, r.shape(), system.device), r);
    if (request.conjugates_b) conjugate(r);
    const double size = norm(system.ranks, r);
    keep_largest(norms.truth, size);
    keep_largest(norms.relative_truth, ratio(size, state.verdict.b.plain));
    if (type == NormType::unpreconditioned) continue;
    apply(driver.preconditioner(), Op::plain, r, x);
    keep_largest(norms.monitored, type == NormType::natural
                                      ? std::sqrt(std::abs(dot(system.ranks, r, x)))
                                      : norm(system.ranks, x));
  }
  return norms;
}

}  // namespace

template <Scalar T>
NormType Watch<T>::monitored_type() const {
  const NormType asked = options_.norm_type;
  if (options_.method == Method::lsqr) return NormType::unpreconditioned;
  if (asked == NormType::preconditioned || asked == NormType::natural) return asked;
  return options_.side == PcSide::left ? NormType::preconditioned : NormType::unpreconditioned;
}

template <Scalar T>
Next Watch<T>::observe(const Driver<T>& driver, const Request<T>& request) {
  const auto now = Clock::now();
  Step step{0, 0, 0, std::chrono::duration<double>(now - start_).count()};
  for (const AnyColumn& column : driver.columns()) {
    step.iteration = std::max(step.iteration, column.verdict.iterations());
    keep_largest(step.residual_norm, column.verdict.estimate());
    keep_largest(step.relative_residual, ratio(column.verdict.estimate(), column.verdict.b.plain));
  }
  const Communicator& ranks = driver.system().ranks;
  if (watches_each_step() && step.iteration > shown_) {
    shown_ = step.iteration;
    StepNorms norms{monitored_type(), step.residual_norm};
    const bool has_own_norm =
        norms.type == NormType::unpreconditioned && options_.method != Method::preonly;
    if (!has_own_norm || options_.monitor_true_residual) {
      norms = true_norms(driver, request, norms.type);
      if (norms.type == NormType::unpreconditioned)
        norms.monitored = has_own_norm ? step.residual_norm : norms.truth;
      if (!has_own_norm)
        step = {step.iteration, norms.monitored, norms.relative_truth, step.seconds};
    }
    if ((options_.monitor || options_.monitor_true_residual) && ranks.rank() == 0)
      print_step(options_, step.iteration, norms);
    if (options_.history) history_.push_back(step.residual_norm);
    stops_ |= options_.on_step && options_.on_step(step) == Next::stop;
  }
  // Ranks must call back and stop at the same step, and their clocks differ.
  constexpr int steps_between_votes = 16;
  const bool may_vote = ranks.is_alone() || step.iteration % steps_between_votes == 0;
  if (options_.on_progress && may_vote && on_any(ranks, now >= next_progress_)) {
    next_progress_ = now + loop_slice * 9 / 10;
    stops_ |= options_.on_progress(step) == Next::stop;
  }
  const bool votes = options_.on_step || (options_.on_progress && may_vote);
  return votes && on_any(ranks, stops_) ? Next::stop : Next::go_on;
}

SPARSA_INSTANTIATE_CLASS(Watch);

}  // namespace sparsa::detail
