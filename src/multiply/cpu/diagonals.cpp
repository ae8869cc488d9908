#include "multiply/cpu/diagonals.hpp"

#include <atomic>

#include "backend/cpu/parallel.hpp"

namespace sparsa::detail::cpu {
namespace {

/// Rows that stay in the first cache from one diagonal to the next.
constexpr Offset tile_size = 32;

/// There are too many diagonals for the processor to follow, so each is prefetched this far ahead.
constexpr Offset rows_ahead = 2 * tile_size;

template <class N>
SPARSA_SCALAR void gather_rows(const Offset* offsets, const N* csr_values,
    const std::uint16_t* sources, N* values, Offset stride, Offset size, Offset begin, Offset end) {
  for (Offset row = begin; row < end; row += tile_size) {
    const Offset count = std::min(tile_size, end - row);
    const N* later = csr_values + offsets[std::min(row + tile_size, end)];
    for (Offset first = row; first < size; first += stride, later += tile_size) {
      __builtin_prefetch(sources + first + rows_ahead);
      for (Offset i = 0; i < tile_size; i += 64 / sizeof(N)) {
        __builtin_prefetch(values + first + rows_ahead + i, 1);
        __builtin_prefetch(later + i);
      }
      for (Offset i = 0; i < count; ++i) {
        const int source = sources[first + i];
        values[first + i] = source > 0 ? csr_values[offsets[row + i] + source - 1] : N{};
      }
    }
  }
}

template <class N>
SPARSA_VECTORISED int mismatch_along(const N* lower, const N* upper, Offset count) {
  int found = 0;
  for (Offset i = 0; i < count; ++i) found |= mismatch_of(lower[i], upper[i]);
  return found;
}

}  // namespace

template <class N>
void gather_diagonals(const PatternView& A, const N* csr_values, const Slices& layout, N* values) {
  const Offset size = layout.diagonal_values();
  for_each_chunk(A.rows, chunk_size, size, [&](Offset /*chunk*/, Offset begin, Offset end) {
    gather_rows(A.offsets, csr_values, layout.sources.data(), values, layout.diagonal_stride, size,
        begin, end);
  });
}

template <class N>
void compare_with_mirrors(Index rows, StoredDiagonals stored, const N* values, int* mismatches) {
  const auto compare = [&](Offset /*chunk*/, Offset begin, Offset end) {
    for (Offset lower = 0; lower < stored.count && stored.distances[lower] < 0; ++lower) {
      const Offset upper = stored.mirror_of(lower);
      const Offset distance = -stored.distances[lower];
      const Offset first = std::max(begin, distance);
      const std::atomic_ref flags(mismatches[lower]);
      if (upper < 0 || first >= end || flags == (differs | differs_from_conjugate)) continue;
      const int found = mismatch_along(values + lower * stored.stride + first,
          values + upper * stored.stride + first - distance, end - first);
      if (found != 0) flags |= found;
    }
  };
  for_each_chunk(rows, 4 * chunk_size, Offset{rows} * stored.count, compare);
}

#define SPARSA_INSTANTIATE_DIAGONALS(T)                                                            \
  template void gather_diagonals(const PatternView&, const Number<T>*, const Slices&, Number<T>*); \
  template void compare_with_mirrors(Index, StoredDiagonals, const Number<T>*, int*)
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_DIAGONALS);

}  // namespace sparsa::detail::cpu
