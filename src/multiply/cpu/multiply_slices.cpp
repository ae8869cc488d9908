// Slices on the CPU: a tile of rows at a time, whose sums stay in the L1 cache.
#include <array>

#include "backend/cpu/patterns.hpp"
#include "multiply/cpu/gathers.hpp"
#include "multiply/cpu/shares.hpp"

namespace sparsa::detail::cpu {
namespace {

/// A page of each diagonal in double precision, which is as far as the prefetcher runs.
constexpr Offset tile_size = 512;

/// Adds `Count` diagonals to the sums of rows [begin, end), all of whose columns exist.
template <int Count, class N>
void add_diagonals(
    const Diagonal* diagonals, const N* values, const N* x, Offset begin, Offset end, N* sums) {
  std::array<Diagonal, Count> local;
  std::copy_n(diagonals, Count, local.begin());
#pragma GCC ivdep
  for (Offset row = begin; row < end; ++row) {
    N sum = sums[row - begin];
    for (const Diagonal& diagonal : local) {
      sum += signed_as(diagonal, values[diagonal.position + row]) * x[row + diagonal.distance];
    }
    sums[row - begin] = sum;
  }
}

template <class N>
void add_all_diagonals(
    const SliceView<N>& slices, Index cols, const N* x, Offset begin, Offset end, N* sums) {
  const N* values = slices.diagonal_values;
  for (Index d = 0; d < slices.diagonal_count;) {
    const Diagonal* next = slices.diagonals + d;
    const auto inside = [&](int count) {
      return d + count <= slices.diagonal_count &&
             std::all_of(next, next + count, [&](const Diagonal& one) {
               return begin + one.distance >= 0 && end + one.distance <= cols;
             });
    };
    if (inside(4)) {
      add_diagonals<4>(next, values, x, begin, end, sums);
      d += 4;
    } else if (inside(3)) {
      add_diagonals<3>(next, values, x, begin, end, sums);
      d += 3;
    } else {
      const Offset first = std::clamp<Offset>(-next->distance, begin, end);
      const Offset last = std::min(end, Offset{cols} - next->distance);
      add_diagonals<1>(next, values, x, first, last, sums + (first - begin));
      d += 1;
    }
  }
}

/// From this size of x, scattered columns are prefetched, this many groups ahead. On a Zen 5 that
/// makes a randomly numbered mesh of 5 million rows 3 times as fast.
constexpr std::size_t least_prefetched_bytes = 12 << 20;
constexpr Offset groups_ahead = 16;

/// It must be inlined, or GCC finds that it has no effect.
template <class N>
[[gnu::always_inline]] inline void prefetch_group(
    const SliceColumns& index, const N* x, Offset group) {
  if (index.bases[group] >= 0) return;
  const std::uint16_t* low = index.low + group * cpu_slice_height;
  const std::uint16_t* high = index.high + Offset{~index.bases[group]} * cpu_slice_height;
  for (int lane = 0; lane < cpu_slice_height; ++lane)
    __builtin_prefetch(x + (high[lane] << 16 | low[lane]));
}

/// Eight independent sums in scalar registers. Groups before `prefetched` are prefetched.
template <class N, class Block, std::size_t... Lane>
[[gnu::always_inline]] inline void add_slice(const SliceView<N>& slices, const N* x, Block block,
    Offset slice, Offset prefetched, N* sums, std::index_sequence<Lane...> /*lanes*/) {
  constexpr int height = cpu_slice_height;
  const SliceColumns& index = slices.columns;
  const Offset end = index.first_group[slice + 1];
  const N* values = slices.slot_values + index.first_group[slice] * block * height;
  std::array<N, height> sum{sums[Lane]...};
  for (Offset group = index.first_group[slice]; group < end; ++group) {
    if (group + groups_ahead < prefetched) prefetch_group(index, x, group + groups_ahead);
    const Index base = index.bases[group];
    const std::uint16_t* low = index.low + group * height;
    for (int step = 0; step < block; ++step, values += height) {
      if (base >= 0) {
        const N* near = x + base + step;
        ((sum[Lane] += values[Lane] * near[low[Lane]]), ...);
      } else {
        const std::uint16_t* high = index.high + Offset{~base} * height;
        ((sum[Lane] += values[Lane] * (x + step)[high[Lane] << 16 | low[Lane]]), ...);
      }
    }
  }
  ((sums[Lane] = sum[Lane]), ...);
}

/// `block` is a constant where it is 1, so that the loop over it goes away.
template <class N, class Block>
SPARSA_SCALAR void add_slices(const SliceView<N> slices, const N* x, Block block, Offset prefetched,
    Offset begin, Offset end, N* sums) {
  for (Offset row = begin; row < end; row += cpu_slice_height) {
    add_slice(slices, x, block, row / cpu_slice_height, prefetched, sums + (row - begin),
        std::make_index_sequence<cpu_slice_height>());
  }
}

template <class N>
void add_all_slices(const PatternView& A, const SliceView<N>& slices, const N* x, Offset begin,
    Offset end, N* sums) {
  if constexpr (Gatherable<N>) {
    if (has_fast_gathers()) return gather_slices(slices, x, begin, end, sums);
  }
  const Offset groups = slices.columns.first_group[ceil_div(A.rows, cpu_slice_height)];
  const Offset prefetched = A.cols * sizeof(N) < least_prefetched_bytes ? 0 : groups;
  if (slices.columns.block > 1)
    return add_slices(slices, x, slices.columns.block, prefetched, begin, end, sums);
  add_slices(slices, x, std::integral_constant<int, 1>(), prefetched, begin, end, sums);
}

template <Scalar T>
SPARSA_VECTORISED void multiply_tile(const CsrView<Number<T>>& A,
    const SliceView<Number<T>>& slices, Operands<T> operands, Offset begin, Offset end) {
  alignas(64) std::array<Number<T>, tile_size> sums;
  const Offset count = end - begin;
  std::fill_n(sums.begin(), ceil_div(count, cpu_slice_height) * cpu_slice_height, Number<T>{});
  add_all_diagonals(slices, A.cols, operands.x, begin, end, sums.data());
  if (slices.columns.first_group != nullptr)
    add_all_slices(A, slices, operands.x, begin, end, sums.data());
  int any_nan = 0;
  for (Offset i = 0; i < count; ++i) any_nan |= is_nan(sums[i]) ? 1 : 0;
  for (Offset i = 0; any_nan != 0 && i < count; ++i) {
    if (is_nan(sums[i])) sums[i] = sum_without_padding(A, slices.row_limit, operands.x, begin + i);
  }
#pragma GCC ivdep
  for (Offset i = 0; i < count; ++i) operands.store(begin + i, sums[i]);
}

}  // namespace

template <Scalar T>
void multiply_slices(const CsrView<Number<T>>& A, const SliceView<Number<T>>& slices,
    const BlockOperands<T>& block) {
  const Operands<T>& operands = block.first;
  const SliceColumns& index = slices.columns;
  const Offset per_row = slices.diagonal_count + work_per_row;
  const auto work_before = [&](Offset slice) {
    const Offset slots = index.first_group != nullptr ? index.first_group[slice] * index.block : 0;
    return (slice * per_row + slots) * cpu_slice_height;
  };
  const Offset count = ceil_div(A.rows, cpu_slice_height);
  share_out(operands, work_before(count), Dealing::runs, [&](Offset from, Offset to) {
    const Offset begin = first_from(from, count, work_before) * cpu_slice_height;
    const Offset end =
        std::min<Offset>(first_from(to, count, work_before) * cpu_slice_height, A.rows);
    Wide<T> dot{};
    for (Offset row = begin; row < end; row += tile_size) {
      const Offset last = std::min(row + tile_size, end);
      // The tile's entries stay in cache from one column to the next.
      for (Index j = 0; j < block.columns; ++j)
        multiply_tile(A, slices, block.part(j).first, row, last);
      if (operands.dot == nullptr) continue;
      dot += sum_range<Wide<T>>(
          row, last, [w = operands.w, z = operands.z](Offset i) { return dot_term(w[i], z[i]); });
    }
    return dot;
  });
}

SPARSA_INSTANTIATE(multiply_slices);

}  // namespace sparsa::detail::cpu
