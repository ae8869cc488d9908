#include "factor/triangular_plan.hpp"

#include "backend/log.hpp"
#include "backend/ordering.hpp"
#include "backend/patterns.hpp"
#include "factor/ordering.hpp"

namespace sparsa::detail {
namespace {

/// Fills in the ends, and the length of each row in a copy that is in order of position.
void measure_rows(
    TriangleView triangle, const Index* rows, Buffer<RowEnd>& ends, Buffer<Offset>& counts) {
  RowEnd* end = ends.data();
  Offset* count = counts.data();
  const bool in_quads = ends.device().is_cuda();
  const auto measure = SPARSA_KERNEL((Offset i), {
    const Index row = rows[i];
    const Index length = triangle.lengths[row];
    const Index padding = in_quads ? quads_for(length) * entries_per_lane - length : 0;
    end[i] = {triangle.entry(row, length), padding, triangle.pivot(row) < 0 ? 0 : 1};
    count[i] = length + padding;
  });
  for_each(ends.device(), ends.size(), measure, 4);
}

/// A triangle's strict entries, in order of position.
struct Copy {
  Segments rows;
  const RowEnd* ends;
  int direction;

  [[nodiscard]] SPARSA_SHARED Offset source(Index position, Offset k) const {
    return ends[position].entry - direction * (rows.offsets[position + 1] - k);
  }

  [[nodiscard]] SPARSA_SHARED bool is_padding(Index position, Offset k) const {
    return k - rows.offsets[position] < ends[position].padding;
  }
};

Copy copy_of(const Schedule& schedule, const Buffer<Offset>& offsets, Offset entries,
    const Buffer<RowEnd>& ends) {
  return {{offsets.data(), static_cast<Index>(ends.size()), entries}, ends.data(),
      schedule.triangle().direction()};
}

/// to[k] = item(the place in the matrix of the copy's entry k)
template <class Item, class Read>
void copy_rows_on_cpu(Copy copy, Item* to, Read item) {
  const auto copy_row = [=](Offset i) {
    const Offset end = copy.rows.offsets[i + 1];
    Offset k = copy.rows.offsets[i];
    for (Offset from = copy.source(static_cast<Index>(i), k); k < end; ++k, from += copy.direction)
      to[k] = item(from);
  };
  cpu::for_each(copy.rows.count, copy_row, 1 + copy.rows.items / std::max(copy.rows.count, 1));
}

void copy_columns(Copy copy, const Index* from, const Index* positions, Buffer<Index>& columns) {
  Index* to = columns.data();
  if (!columns.device().is_cuda())
    return copy_rows_on_cpu(copy, to, [=](Offset entry) { return positions[from[entry]]; });
  for_each_item(columns.device(), copy.rows, SPARSA_KERNEL((Index i, Offset k), {
    to[k] = copy.is_padding(i, k) ? -1 : positions[from[copy.source(i, k)]];
  }));
}

template <class N>
void copy_values(Copy copy, const N* from, Buffer<N>& values) {
  N* to = values.data();
  if (!values.device().is_cuda())
    return copy_rows_on_cpu(copy, to, [=](Offset entry) { return from[entry]; });
  for_each_item(values.device(), copy.rows, SPARSA_KERNEL((Index i, Offset k), {
    to[k] = copy.is_padding(i, k) ? N{} : from[copy.source(i, k)];
  }));
}

template <class N>
void invert_pivots(const RowEnd* ends, const N* values, Buffer<N>& inverses) {
  N* inverse = inverses.data();
  const auto invert = SPARSA_KERNEL(
      (Offset i), { inverse[i] = N{1} / (ends[i].is_pivot != 0 ? values[ends[i].entry] : N{}); });
  for_each(inverses.device(), inverses.size(), invert, 2);
}

template <Scalar T>
void substitute(const GpuOrder& order, const Substitution<T>& substitution) {
  const Device& device = order.tasks.device();
  SPARSA_ON_GPU(device, cuda::substitute(device, substitution, order));
  cpu::substitute(substitution);
}

}  // namespace

template <Scalar T>
TriangularPlan<T>::TriangularPlan(std::shared_ptr<const Schedule> schedule, TriangleKind kind)
    : schedule_(std::move(schedule)),
      kind_(kind),
      order_(*schedule_, kind.parting),
      positions_(inverse_of(row_list())),
      offsets_(positions_.device(), positions_.size() + 1),
      ends_(positions_.device(), positions_.size()),
      columns_(positions_.device()),
      copied_values_(positions_.device()),
      inverse_pivots_(
          positions_.device(), kind.diagonal == DiagonalKind::stored ? positions_.size() : 0),
      unknowns_(positions_.device(), positions_.size()) {
  const Device& device = unknowns_.device();
  measure_rows(schedule_->triangle(), rows(), ends_, offsets_);
  entries_ = counts_to_offsets(offsets_);
  if (kind.layout == SolveLayout::csr) {
    offsets_ = Buffer<Offset>(device);
    return;
  }
  order_.place_quads(offsets_, entries_);
  columns_ = Buffer<Index>(device, entries_);
  copied_values_ = Buffer<N>(device, entries_);
  copy_columns(copy_of(*schedule_, offsets_, entries_, ends_), schedule_->pattern->view().columns,
      positions_.data(), columns_);
}

template <Scalar T>
std::shared_ptr<const TriangularPlan<T>> TriangularPlan<T>::of(
    MatrixState<T>& A, TriangleKind kind, const std::shared_ptr<const Schedule>& schedule) {
  const int variant = static_cast<int>(kind.parting) << 24 | static_cast<int>(kind.side) << 16 |
                      static_cast<int>(kind.diagonal) << 8 | static_cast<int>(kind.layout);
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
  invert_pivots(ends_.data(), values_, inverse_pivots_);
  if (kind_.layout == SolveLayout::csr) return;
  copy_values(copy_of(*schedule_, offsets_, entries_, ends_), values_, copied_values_);
  values_ = copied_values_.data();
}

template <Scalar T>
void TriangularPlan<T>::solve(Permuted<const N> b, Permuted<N> x, Op op, Relaxation relaxation,
    int count, N* workspace) const {
  const double terms = entries_ + inverse_pivots_.size();
  const Logged logged(op == Op::plain ? "MatSolve" : "MatSolveTranspose", unknowns_.device(),
      {flops_per_term<T> * terms * count,
          (terms + 2.0 * count * unknowns_.size()) * sizeof(T) + entries_ * sizeof(Index)});
  ScheduleView view = schedule_->view();
  view.rows = rows();
  const std::scoped_lock lock(mutex_);
  substitute<T>(order_,
      {view, kind_.layout, offsets_.data(),
          kind_.layout == SolveLayout::csr ? view.triangle.A.columns : columns_.data(), values_,
          positions_.data(), inverse_pivots_.data(), count == 1 ? unknowns_.data() : workspace, b,
          x, op == Op::adjoint, relaxation, count});
}

SPARSA_INSTANTIATE_CLASS(TriangularPlan);

}  // namespace sparsa::detail
