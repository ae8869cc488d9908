#include "product/sum_plan.hpp"

#include "backend/ordering.hpp"
#include "backend/patterns.hpp"
#include "product/rows.hpp"

namespace sparsa::detail {
namespace {

/// The length of the union of two rows, which goes to `columns` unless that is null.
SPARSA_SHARED Offset merge(const PatternView& A, const PatternView& B, Offset row, Index* columns) {
  Range a{A.offsets[row], A.offsets[row + 1]};
  Range b{B.offsets[row], B.offsets[row + 1]};
  Offset count = 0;
  for (; a.size() > 0 || b.size() > 0; ++count) {
    const Index from_a = a.size() > 0 ? A.columns[a.begin] : A.cols;
    const Index from_b = b.size() > 0 ? B.columns[b.begin] : B.cols;
    if (columns != nullptr) columns[count] = std::min(from_a, from_b);
    a.begin += from_a <= from_b ? 1 : 0;
    b.begin += from_b <= from_a ? 1 : 0;
  }
  return count;
}

/// The first entry of a row that is not before a column.
SPARSA_SHARED Offset place_in(const PatternView& A, Index row, Index column) {
  return lower_bound(A.columns, A.offsets[row], A.offsets[row + 1], column);
}

/// A thread takes a row.
struct ByMerging {
  PatternView A;
  PatternView B;

  Offset find_offsets(Buffer<Offset>& offsets) const {
    Offset* offset = offsets.data();
    const ByMerging self = *this;
    for_each(offsets.device(), A.rows,
        SPARSA_KERNEL((Offset row), { offset[row] = merge(self.A, self.B, row, nullptr); }),
        mean_length(A) + mean_length(B));
    return counts_to_offsets(offsets);
  }

  void list(const Offset* offset, Buffer<Index>& columns) const {
    Index* column = columns.data();
    const ByMerging self = *this;
    for_each(columns.device(), A.rows,
        SPARSA_KERNEL((Offset row), { merge(self.A, self.B, row, column + offset[row]); }),
        mean_length(A) + mean_length(B));
  }
};

/// A thread takes an entry, so that no long row holds up a GPU. Before it come entries of A, and
/// those of B that A lacks.
struct ByRanking {
  PatternView A;
  PatternView B;
  Buffer<Offset> lacking;  ///< How many of those come before each entry of B.

  Offset find_offsets(Buffer<Offset>& offsets) {
    const PatternView a = A;
    const PatternView b = B;
    Offset* before = lacking.data();
    Offset* offset = offsets.data();
    for_each_item(offsets.device(), b.by_rows(), SPARSA_KERNEL((Index row, Offset entry), {
      before[entry] = a.find(row, b.columns[entry]) < 0 ? 1 : 0;
    }));
    const Offset entries = a.nnz + counts_to_offsets(lacking);
    for_each(offsets.device(), offsets.size(),
        SPARSA_KERNEL((Offset row), { offset[row] = a.offsets[row] + before[b.offsets[row]]; }));
    return entries;
  }

  void list(const Offset* /*offset*/, Buffer<Index>& columns) const {
    const PatternView a = A;
    const PatternView b = B;
    const Offset* before = lacking.data();
    Index* column = columns.data();
    for_each_item(columns.device(), a.by_rows(), SPARSA_KERNEL((Index row, Offset entry), {
      column[entry + before[place_in(b, row, a.columns[entry])]] = a.columns[entry];
    }));
    for_each_item(columns.device(), b.by_rows(), SPARSA_KERNEL((Index row, Offset entry), {
      if (before[entry + 1] > before[entry])
        column[place_in(a, row, b.columns[entry]) + before[entry]] = b.columns[entry];
    }));
  }
};

std::shared_ptr<const Pattern> union_of(const std::shared_ptr<const Pattern>& first,
    const std::shared_ptr<const Pattern>& second, const Budget& budget) {
  if (first == second) return first;
  const Device& device = first->device();
  const PatternView A = first->view();
  const PatternView B = second->view();
  const auto unite = [&](auto way) -> std::shared_ptr<const Pattern> {
    Buffer<Offset> offsets(device, Offset{A.rows} + 1);
    const Offset entries = way.find_offsets(offsets);
    if (entries == A.nnz) return first;
    if (entries == B.nnz) return second;
    if (entries > room_for_entries(device, budget)) {
      refuse_result(device, first->shape(), entries, budget);
    }
    Buffer<Index> columns(device, entries);
    way.list(offsets.data(), columns);
    return std::make_shared<Pattern>(first->shape(), std::move(offsets), std::move(columns));
  };
  // The result, which is not in the budget yet, has at least the entries of B.
  const bool can_rank = offset_bytes(B.nnz) <= std::min(budget.cap(), free_bytes(device) / 4);
  return device.is_cuda() && can_rank ? unite(ByRanking{A, B, Buffer<Offset>(device, B.nnz + 1)})
                                      : unite(ByMerging{A, B});
}

/// Where an entry of the sum C is in the same row of an operand, or -1.
SPARSA_SHARED Index source_in(const PatternView& A, const PatternView& C, Index row, Offset entry) {
  if (A.length(row) == C.length(row)) return static_cast<Index>(entry - C.offsets[row]);
  const Offset found = A.find(row, C.columns[entry]);
  return static_cast<Index>(found < 0 ? -1 : found - A.offsets[row]);
}

void find_sources(PatternView A, PatternView B, PatternView C, Buffer<Sources>& sources) {
  Sources* source = sources.data();
  const Offset known = sources.size();
  for_each_item(sources.device(), C.by_rows(), SPARSA_KERNEL((Index row, Offset entry), {
    if (entry < known) source[entry] = {source_in(A, C, row, entry), source_in(B, C, row, entry)};
  }));
}

/// An addend as kernels see it.
template <Scalar T>
struct Scaled {
  using N = Number<T>;

  explicit Scaled(const Addend<T>& A)
      : coefficient(number(A.coefficient)),
        values(reinterpret_cast<const N*>(A.values)),
        real_values(A.real_values) {}

  SPARSA_SHARED N operator[](Offset entry) const {
    if (coefficient == N{}) return N{};
    if (values == nullptr) return real_values[entry] * coefficient;
    // Not a product with 1: in complex numbers that turns an Inf into a NaN.
    return coefficient == N{1} ? values[entry] : coefficient * values[entry];
  }

  N coefficient;
  const N* values;
  const Real<T>* real_values;
};

}  // namespace

SumPlan::SumPlan(const std::shared_ptr<const Pattern>& A, const std::shared_ptr<const Pattern>& B,
    Budget& budget)
    : pattern_(union_of(A, B, budget)), sources_(A->device()) {
  const Offset entries = pattern_->nnz();
  if (A->nnz() == entries && B->nnz() == entries) return;
  budget.allow(entries * budget.entry_size());
  const Offset spare =
      std::min(budget.left(), (free_bytes(A->device()) - entries * budget.value_size()) / 2);
  sources_ =
      Buffer<Sources>(A->device(), std::clamp<Offset>(spare / Offset{sizeof(Sources)}, 0, entries));
  budget.spend(sources_);
  find_sources(A->view(), B->view(), pattern_->view(), sources_);
}

template <Scalar T>
void SumPlan::add(const Addend<T>& first, const Addend<T>& second, T* values) const {
  const Device& device = pattern_->device();
  const PatternView A = first.pattern;
  const PatternView B = second.pattern;
  const PatternView C = pattern_->view();
  const Scaled<T> a(first);
  const Scaled<T> b(second);
  auto* c = reinterpret_cast<Number<T>*>(values);
  if (A.nnz == C.nnz && B.nnz == C.nnz) {
    return for_each(
        device, C.nnz, SPARSA_KERNEL((Offset entry), { c[entry] = a[entry] + b[entry]; }));
  }
  const Sources* source = sources_.data();
  const Offset known = sources_.size();
  for_each_item(device, C.by_rows(), SPARSA_KERNEL((Index row, Offset entry), {
    const Sources from = entry < known
                             ? source[entry]
                             : Sources{source_in(A, C, row, entry), source_in(B, C, row, entry)};
    c[entry] = (from.a < 0 ? Number<T>{} : a[A.offsets[row] + from.a]) +
               (from.b < 0 ? Number<T>{} : b[B.offsets[row] + from.b]);
  }));
}

#define SPARSA_INSTANTIATE_ADD(T) \
  template void SumPlan::add(const Addend<T>&, const Addend<T>&, T*) const
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_ADD);

}  // namespace sparsa::detail
