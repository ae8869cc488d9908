#include "factor/triangular_plan.hpp"

#include "backend/log.hpp"
#include "backend/ordering.hpp"
#include "backend/patterns.hpp"
#include "factor/ordering.hpp"

namespace sparsa::detail {
namespace {

/// Where each row begins in a copy that is in order of position.
Buffer<Offset> count_entries(const Schedule& schedule) {
  const ScheduleView view = schedule.view();
  Buffer<Offset> counts(schedule.rows.device(), schedule.rows.size() + 1);
  Offset* count = counts.data();
  for_each(counts.device(), schedule.rows.size(),
      SPARSA_KERNEL((Offset i), { count[i] = view.triangle.lengths[view.rows[i]]; }));
  return counts;
}

void copy_columns(const Schedule& schedule, Segments copy, const Index* positions, Index* columns) {
  const ScheduleView view = schedule.view();
  for_each_item(schedule.rows.device(), copy, SPARSA_KERNEL((Index i, Offset k), {
    columns[k] =
        positions[view.triangle.A.columns[view.triangle.entry(view.rows[i], k - copy.offsets[i])]];
  }));
}

template <class N>
void copy_values(const Schedule& schedule, Segments copy, const N* from, N* to) {
  const ScheduleView view = schedule.view();
  for_each_item(schedule.rows.device(), copy, SPARSA_KERNEL((Index i, Offset k), {
    to[k] = from[view.triangle.entry(view.rows[i], k - copy.offsets[i])];
  }));
}

template <class N>
void invert_pivots(const Schedule& schedule, const N* values, N* inverses) {
  const ScheduleView view = schedule.view();
  for_each(schedule.rows.device(), schedule.rows.size(),
      SPARSA_KERNEL((Offset i),
          {
            const Offset pivot = view.triangle.pivot(view.rows[i]);
            inverses[i] = N{1} / (pivot < 0 ? N{} : values[pivot]);
          }),
      4);
}

template <Scalar T>
void substitute(const Buffer<GpuTask>& tasks, const Substitution<T>& substitution) {
  SPARSA_ON_GPU(tasks.device(), cuda::substitute(tasks.device(), substitution, tasks.span()));
  cpu::substitute(substitution);
}

}  // namespace

template <Scalar T>
TriangularPlan<T>::TriangularPlan(std::shared_ptr<const Schedule> schedule, TriangleKind kind)
    : schedule_(std::move(schedule)),
      kind_(kind),
      tasks_(substitution_tasks(*schedule_)),
      positions_(inverse_of(schedule_->rows)),
      offsets_(count_entries(*schedule_)),
      columns_(positions_.device()),
      copied_values_(positions_.device()),
      inverse_pivots_(
          positions_.device(), kind.diagonal == DiagonalKind::stored ? positions_.size() : 0),
      unknowns_(positions_.device(), positions_.size()) {
  const Device& device = unknowns_.device();
  entries_ = counts_to_offsets(offsets_);
  if (kind.layout == SolveLayout::csr) {
    offsets_ = Buffer<Offset>(device);
    return;
  }
  columns_ = Buffer<Index>(device, entries_);
  copied_values_ = Buffer<N>(device, entries_);
  copy_columns(*schedule_, {offsets_.data(), static_cast<Index>(unknowns_.size()), entries_},
      positions_.data(), columns_.data());
}

template <Scalar T>
std::shared_ptr<const TriangularPlan<T>> TriangularPlan<T>::of(
    MatrixState<T>& A, TriangleKind kind, const std::shared_ptr<const Schedule>& schedule) {
  const int variant = static_cast<int>(kind.side) << 16 | static_cast<int>(kind.diagonal) << 8 |
                      static_cast<int>(kind.layout);
  return A.template derive<TriangularPlan>({DerivedKey::Purpose::substitute, variant}, [&] {
    const Logged logged("MatSolvePlan", A.pattern->device());
    return std::make_shared<TriangularPlan>(
        schedule ? schedule : std::make_shared<Schedule>(A.pattern, kind.side), kind);
  });
}

template <Scalar T>
void TriangularPlan<T>::refresh(const T* values) {
  const Logged logged("MatSolveRefresh", unknowns_.device(),
      {.bytes = 2.0 * sizeof(T) * (copied_values_.size() + inverse_pivots_.size())});
  values_ = reinterpret_cast<const N*>(values);
  if (kind_.diagonal == DiagonalKind::stored)
    invert_pivots(*schedule_, values_, inverse_pivots_.data());
  if (kind_.layout == SolveLayout::csr) return;
  copy_values(*schedule_, {offsets_.data(), static_cast<Index>(unknowns_.size()), entries_},
      values_, copied_values_.data());
  values_ = copied_values_.data();
}

template <Scalar T>
void TriangularPlan<T>::solve(Permuted<const N> b, Permuted<N> x, Op op, Relaxation relaxation,
    int count, N* workspace) const {
  const double terms = entries_ + inverse_pivots_.size();
  const Logged logged(op == Op::plain ? "MatSolve" : "MatSolveTranspose", unknowns_.device(),
      {flops_per_term<T> * terms * count,
          (terms + 2.0 * count * unknowns_.size()) * sizeof(T) + entries_ * sizeof(Index)});
  const ScheduleView view = schedule_->view();
  const std::scoped_lock lock(mutex_);
  substitute<T>(tasks_,
      {view, kind_.layout, offsets_.data(),
          kind_.layout == SolveLayout::csr ? view.triangle.A.columns : columns_.data(), values_,
          positions_.data(), inverse_pivots_.data(), count == 1 ? unknowns_.data() : workspace, b,
          x, op == Op::adjoint, relaxation, count});
}

SPARSA_INSTANTIATE_CLASS(TriangularPlan);

}  // namespace sparsa::detail
