#include "krylov/driver.hpp"

#include "backend/log.hpp"

namespace sparsa::detail {

using Stage = Verdict::Stage;

template <Scalar T>
Driver<T>::Driver(System<T> system, KrylovMethod<T> method, Index columns)
    : system_(std::move(system)),
      method_(std::move(method)),
      vectors_(system_.device),
      columns_(Buffer<AnyColumn>::zeros(system_.device, columns)),
      seen_(columns),
      diagonal_(system_.device, system_.shape.cols, system_.M),
      space_(arrange(columns)) {
  if (recording() == Recording::lasts) record();
}

/// A null space makes the preconditioner general, and one on the left becomes part of the matrix.
template <Scalar T>
Workspace<T> Driver<T>::arrange(Index columns) {
  const Device& device = system_.device;
  const Offset items = std::max(system_.shape.rows, system_.shape.cols) * columns;
  const Operator<T>* A = system_.A;
  Scaling<T> M = system_.M;
  const Operator<T>* general = system_.general;
  preconditioner_ = general != nullptr ? general : &diagonal_;
  if (system_.left_null_space != nullptr)
    left_projector_.emplace(*system_.left_null_space, system_.ranks, columns);
  if (system_.null_space != nullptr) {
    projector_.emplace(*system_.null_space, system_.ranks, columns);
    general = &projected_preconditioner_.emplace(*projector_, *preconditioner_, device, items);
    preconditioner_ = general;
    M = {};
  }
  if (system_.is_preconditioned_on_left) {
    A = &preconditioned_matrix_.emplace(*preconditioner_, *A, device, items);
    general = nullptr;
    M = {};
  }

  const Offset spacing = spacing_for(items);
  const int count = 2 + method_.vectors + (general != nullptr ? method_.preconditioned : 0);
  vectors_ = Buffer<Number<T>>::zeros(device, count * spacing);
  Number<T>* first = vectors_.data();
  return {device, system_.ranks, system_.shape, columns_.span(), A, M, general, {system_.weights},
      {first}, {first + spacing}, first + 2 * spacing, spacing, method_.vectors};
}

template <Scalar T>
Recording Driver<T>::recording() const {
  if (!system_.ranks.is_alone()) return Recording::impossible;
  return std::min(system_.A->recording(), preconditioner_->recording());
}

template <Scalar T>
void Driver<T>::record() {
  // Steps past the end still run their operators, so only cheap ones are batched.
  const bool is_cheap = preconditioner_ == &diagonal_ && system_.entries.inner != nullptr;
  loop_ = system_.device.context().make_loop(
      {[this] { method_.step(space_); }, {&columns_.data()->phase, sizeof(AnyColumn)},
          space_.count(), static_cast<int>(is_cheap ? ceil_div(8, space_.count()) : 1)});
}

template <Scalar T>
void Driver<T>::study() const {
  if (method_.study) method_.study(space_);
}

template <Scalar T>
const Number<T>* Driver<T>::corrections() const {
  if (method_.form_x && has_started_) method_.form_x(space_);
  return space_.x.items;
}

template <Scalar T>
bool Driver<T>::any_running() {
  columns_.download(seen_);
  return std::ranges::count(seen_, Phase::running, &Progress::phase) > 0;
}

/// From r = b - A x to what the method is given.
template <Scalar T>
void Driver<T>::give_verdict(const Residual<T>& residual) {
  Number<T>* r = space_.r.items;
  if (left_projector_) {
    // Twice, since little of r may be left after the first.
    for (int pass = 0; pass < 2; ++pass)
      left_projector_->apply(Op::plain, r, r, space_.count(), {});
    residual.measure_projected();
  }
  if (system_.is_least_squares) residual.measure_normal();
  if (system_.is_preconditioned_on_left) {
    Number<T>* z = space_.vector(0).items;
    preconditioner_->apply(Op::plain, r, z, space_.count(), {});
    system_.device.context().copy(r, z, system_.shape.rows * space_.count() * sizeof(T));
    residual.measure_preconditioned();
  }
  judge(system_.device, columns_.span());
}

template <Scalar T>
Next Driver<T>::iterate(const Request<T>& request, Observer<T>& observer) {
  const bool loops =
      !observer.watches_each_step() && !logging() && recording() != Recording::impossible;
  if (loops && !loop_) {
    // A first step outside the recording lets the caller's operators plan and allocate.
    method_.step(space_);
    record();
  }
  while (true) {
    loops ? loop_() : method_.step(space_);
    const bool goes_on = any_running();
    const Next next = observer.observe(*this, request);
    if (!goes_on || next == Next::stop) return next;
  }
}

template <Scalar T>
void Driver<T>::solve(const Request<T>& request, Observer<T>& observer) {
  const Residual<T> residual(space_, request);
  const auto correct = [&] {
    residual.correct();
    system_.A->apply(Op::plain, request.x, space_.r.items, space_.count(), {});
    residual.subtract_from_b();
  };
  if (recording() != Recording::lasts) loop_ = nullptr;
  has_started_ = false;
  residual.load();
  if (request.starts_from_x) correct();
  give_verdict(residual);
  bool more = any_running();
  for (Next next = observer.observe(*this, request); more; more = any_running()) {
    if (next == Next::go_on) {
      residual.scale();
      method_.start(space_);
      has_started_ = true;
      next = iterate(request, observer);
      static_cast<void>(corrections());
      has_started_ = false;
      select(system_.device, columns_.span(), Stage::iterating);
    }
    if (next == Next::stop) interrupt(system_.device, columns_.span(), Reason::diverged_user);
    correct();
    give_verdict(residual);
  }
  const auto has_stalled = [](const Progress& c) { return c.verdict.stage() == Stage::stalled; };
  if (std::ranges::any_of(seen_, has_stalled)) {
    residual.judge_stalls(system_.entries);
    columns_.download(seen_);
  }
}

SPARSA_INSTANTIATE_CLASS(Driver);

}  // namespace sparsa::detail
