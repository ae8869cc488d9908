#include "multiply/slice_values.hpp"

#include "backend/patterns.hpp"
#include "multiply/cpu/diagonals.hpp"

namespace sparsa::detail {
namespace {

/// Copies `count` values of one row, `stride` apart in the layout. On a GPU, several at a time let
/// their loads overlap, and use up each sector of the CSR row while it is in cache.
template <class N>
SPARSA_SHARED void gather_row(
    const N* row, const std::uint16_t* sources, N* values, Offset count, Offset stride) {
#ifdef __CUDA_ARCH__
  constexpr int batch = 8;
#else
  constexpr int batch = 1;
#endif
  for (Offset first = 0; first < count; first += batch) {
    N loaded[batch];
    for (int k = 0; k < batch; ++k) {
      const int source = first + k < count ? sources[(first + k) * stride] : 0;
      loaded[k] = source > 0 ? row[source - 1] : N{};
    }
    for (int k = 0; k < batch; ++k) {
      if (first + k < count) values[(first + k) * stride] = loaded[k];
    }
  }
}

template <class N>
void gather(PatternView A, const N* csr_values, const Slices& layout, N* values) {
  const bool is_cpu = !layout.sources.device().is_cuda();
  if (is_cpu) cpu::gather_diagonals(A, csr_values, layout, values);
  if (is_cpu && layout.groups == 0) return;
  const Offset diagonals = is_cpu ? 0 : layout.diagonals.size();
  const Offset stride = layout.diagonal_stride;
  const Offset first_slot = layout.diagonal_values();
  const SliceColumns columns = layout.columns();
  const std::uint16_t* sources = layout.sources.data();
  for_each(layout.sources.device(), ceil_div(A.rows, layout.height) * layout.height,
      SPARSA_KERNEL((Offset i),
          {
            const N* row = csr_values + A.offsets[std::min<Offset>(i, A.rows)];
            gather_row(row, sources + i, values + i, diagonals, stride);
            if (columns.first_group == nullptr) return;
            const Offset height = slice_height();
            const Offset begin = columns.first_group[i / height] * columns.block;
            const Offset end = columns.first_group[i / height + 1] * columns.block;
            const Offset first = first_slot + begin * height + i % height;
            gather_row(row, sources + first, values + first, end - begin, height);
          }),
      mean_length(A));
}

template <class N>
void compare_with_mirrors(
    const Device& device, Index rows, StoredDiagonals stored, const N* values, int* mismatches) {
  if (!device.is_cuda()) return cpu::compare_with_mirrors(rows, stored, values, mismatches);
  for_each(device, rows,
      SPARSA_KERNEL((Offset row),
          {
            Index upper = stored.count - 1;
            for (Index lower = 0; lower < upper && stored.distances[lower] < 0; ++lower) {
              const Index distance = -stored.distances[lower];
              while (stored.distances[upper] > distance) --upper;
              if (stored.distances[upper] != distance || row < distance) continue;
              const N mine = values[lower * stored.stride + row];
              const N twin = values[upper * stored.stride + row - distance];
              const int found = mismatch_of(mine, twin);
              if (found != 0) raise_flags(mismatches[lower], found);
            }
          }),
      stored.count);
}

void fill_table(
    const Device& device, bool square, StoredDiagonals stored, int* mismatches, Diagonal* table) {
  for_each(device, stored.count, SPARSA_KERNEL((Offset d), {
    const Index distance = stored.distances[d];
    const Offset upper = square ? stored.mirror_of(d) : -1;
    const int found = mismatches[d];
    mismatches[d] = 0;
    if (upper < 0 || found == (differs | differs_from_conjugate)) {
      table[stored.rank_of(d)] = {d * stored.stride, distance, 1};
    } else {
      table[stored.rank_of(d)] = {
          upper * stored.stride + distance, distance, found == differs ? -1.0F : 1.0F};
    }
  }));
}

}  // namespace

template <Scalar T>
SliceValues<T>::SliceValues(const Pattern& pattern, Slices layout)
    : layout(std::move(layout)),
      values(Buffer<Number<T>>::zeros(pattern.device(), this->layout.values())),
      table(pattern.device(), this->layout.diagonals.size()),
      mismatches(Buffer<int>::zeros(pattern.device(), table.size())) {}

template <Scalar T>
void SliceValues<T>::refresh(PatternView A, const Number<T>* csr_values) {
  gather(A, csr_values, layout, values.data());
  const StoredDiagonals stored{
      layout.diagonals.data(), static_cast<Index>(table.size()), layout.diagonal_stride};
  const bool square = A.rows == A.cols;
  if (square && stored.count > 1) {
    compare_with_mirrors(values.device(), A.rows, stored, values.data(), mismatches.data());
  }
  fill_table(values.device(), square, stored, mismatches.data(), table.data());
}

template <Scalar T>
Index SliceValues<T>::count_mirrored() const {
  // Only a mirror image is shifted from the start of a stored diagonal.
  return static_cast<Index>(std::ranges::count_if(table.to_host(),
      [&](const Diagonal& diagonal) { return diagonal.position % layout.diagonal_stride != 0; }));
}

SPARSA_INSTANTIATE_CLASS(SliceValues);

}  // namespace sparsa::detail
