#include "factor/factorizer.hpp"

#include <array>

#include "backend/patterns.hpp"

namespace sparsa::detail {
namespace {

/// For the CPU, in natural order: each row of A is merged into the longer one of F.
template <class N>
void merge_rows(PatternView A, const N* from, PatternView F, N* to) {
  const auto merge_row = [=](Offset row) {
    const Offset last = A.offsets[row + 1];
    const Offset end = F.offsets[row + 1];
    Offset place = F.offsets[row];
    for (Offset entry = A.offsets[row]; entry < last; ++place) {
      // No branch, as fill lies at random.
      const bool is_here = F.columns[place] == A.columns[entry];
      const std::array<N, 2> either{N{}, from[entry]};
      to[place] = either[is_here ? 1 : 0];
      entry += is_here ? 1 : 0;
    }
    for (; place < end; ++place) to[place] = N{};
  };
  cpu::for_each(A.rows, merge_row, 1 + F.nnz / std::max(A.rows, 1));
}

template <Scalar T>
void spread(PatternView A, const Number<T>* from, Workload<T>& work) {
  const PatternView F = work.pattern->view();
  const Index* inverse = work.inverse_order.data();
  Number<T>* to = work.values.data();
  if (inverse == nullptr && !work.values.device().is_cuda()) return merge_rows(A, from, F, to);
  work.values.zero();
  for_each_item(work.values.device(), A.by_rows(), SPARSA_KERNEL((Index row, Offset entry), {
    const Index column = A.columns[entry];
    to[inverse != nullptr ? F.find(inverse[row], inverse[column]) : F.find(row, column)] =
        from[entry];
  }));
}

template <Scalar T>
void shift_diagonal(Workload<T>& work, Shift kind, double shift) {
  const PatternView F = work.pattern->view();
  Number<T>* values = work.values.data();
  reduce_segments(work.values.device(), F.by_rows(),
      SPARSA_KERNEL((Index, Offset entry), { return magnitude(values[entry]); }),
      SPARSA_KERNEL((Index row, double sum), {
        const double weight = kind == Shift::positive_definite && sum > 0 ? sum : 1;
        values[F.find(row, row)] += static_cast<Real<T>>(shift * weight);
      }));
}

}  // namespace

template <Scalar T>
Workload<T>::Workload(SharedPattern pattern, Buffer<Index> order)
    : pattern(std::move(pattern)),
      order(std::move(order)),
      inverse_order(inverse_of(this->order)),
      values(this->pattern->device()) {}

template <Scalar T>
const Number<T>* Workload<T>::load(
    PatternView A, const Number<T>* given, Shift kind, double shift) {
  if (shift == 0 && order.size() == 0 && pattern->nnz() == A.nnz) return given;
  if (values.size() == 0) values = Buffer<Number<T>>(pattern->device(), pattern->nnz());
  spread(A, given, *this);
  if (shift != 0) shift_diagonal(*this, kind, shift);
  return values.data();
}

template <Scalar T>
std::optional<BadPivot> find_bad_pivot(const Matrix<T>& factors, const Index* rows,
    const Workload<T>& work, const Number<T>* loaded, PivotRule rule) {
  const Device& device = factors.device();
  const PatternView F = pattern_of(factors);
  const PatternView W = work.pattern->view();
  const auto access = factors.read_values(Side::device);
  const Number<T>* values = numbers(access);
  // The position of a pivot among the entries orders the rows too.
  const First bad = reduce(device, F.rows, SPARSA_KERNEL((Offset i), {
    const Offset entry = F.find(i, i), row = rows != nullptr ? rows[i] : i;
    return First::where(!rule.accepts(values[entry], loaded[W.find(row, row)]), entry);
  }));
  if (!bad.found()) return {};
  Index row = fetch(device, F.columns + bad.position);
  for (const Index* order : {rows, static_cast<const Index*>(work.order.data())}) {
    if (order != nullptr) row = fetch(device, order + row);
  }
  return BadPivot{row, scalar<T>(fetch(device, values + bad.position))};
}

template <Scalar T>
std::optional<BadPivot> find_non_finite(const Matrix<T>& matrix) {
  const PatternView A = pattern_of(matrix);
  const auto access = matrix.read_values(Side::device);
  const Number<T>* values = numbers(access);
  const First row = reduce(matrix.device(), A.nnz, SPARSA_KERNEL((Offset entry), {
    return is_finite(values[entry]) ? First{} : First{segment_of(A.offsets, 0, A.rows - 1, entry)};
  }));
  if (!row.found()) return {};
  return BadPivot{static_cast<Index>(row.position), std::nan("")};
}

SPARSA_INSTANTIATE_CLASS(Workload);
SPARSA_INSTANTIATE(find_non_finite);
SPARSA_INSTANTIATE(find_bad_pivot);

}  // namespace sparsa::detail
