// The two ways that GPU threads share a row: some lanes of a warp, or whole blocks.
#pragma once

#include <bit>

#include "backend/cuda/cluster.cuh"
#include "backend/cuda/collective.cuh"
#include "backend/cuda/loads.cuh"
#include "product/kernels.hpp"

namespace sparsa::detail::cuda {

template <class Item>
__device__ Item* dynamic_shared() {
  extern __shared__ __align__(16) std::byte memory[];
  return reinterpret_cast<Item*>(memory);
}

/// Neighbouring lanes of one warp. The groups of a warp that have not returned keep in step: all
/// make the same calls to warp functions, which then need no masks.
template <int Lanes>
struct Group {
  /// `source` is taken modulo the group's size.
  template <class Value>
  __device__ Value from_lane(Value value, int source) const {
    return by_words(
        value, [=](int word, int) { return __shfl_sync(all_lanes, word, source, Lanes); });
  }

  /// A bit for each of its lanes.
  __device__ unsigned where(bool holds) const {
    return __ballot_sync(all_lanes, holds) >> (lane_index() - lane) &
           all_lanes >> (warp_size - Lanes);
  }

  int lane = static_cast<int>(threadIdx.x % Lanes);
  int in_block = static_cast<int>(threadIdx.x / Lanes);
  Offset in_grid = thread_index() / Lanes;
};

/// About as many threads as keep a GPU busy.
inline constexpr Index filling_threads = 1 << 17;

/// A group for each candidate of a bin, with `bytes` of shared memory.
inline Grid grid_of_groups(const Bin& bin, int lanes, Offset bytes) {
  constexpr Offset block_bytes = 40 << 10;
  int groups = 128 / lanes;
  while (groups * bytes > block_bytes && groups * lanes > warp_size) groups /= 2;
  return {ceil_div(bin.candidates, groups), groups * lanes, 1,
      static_cast<std::size_t>(groups * bytes)};
}

/// run(lanes, grid) with such groups of at least `wanted` lanes, or a warp.
template <class Run>
void with_groups(const Bin& bin, Offset wanted, Offset bytes, const Run& run) {
  const auto launch_with = [&](auto lanes) { run(lanes, grid_of_groups(bin, lanes(), bytes)); };
  if (wanted <= 4) return launch_with(std::integral_constant<int, 4>());
  if (wanted <= 8) return launch_with(std::integral_constant<int, 8>());
  if (wanted <= 16) return launch_with(std::integral_constant<int, 16>());
  launch_with(std::integral_constant<int, warp_size>());
}

/// body(entries, this lane's terms) for each batch of a row's entries, one a lane. Meanwhile the
/// next batch loads its terms' offsets, and the one after that its columns. It ends early if the
/// body returns false, which all lanes of a warp must do together.
template <int Lanes, class Body>
__device__ void for_each_batch(
    const Group<Lanes>& group, const ProductRows& rows, Index row, const Body& body) {
  const Offset end = rows.A.offsets[row + 1];
  const auto column_in = [&](Offset batch) {
    return batch + group.lane < end ? reused(rows.A.columns + batch + group.lane) : -1;
  };
  const auto terms_of = [&](Index column) {
    const Offset* offset = rows.B.offsets + column;
    return Range{reused_if(column >= 0, offset), reused_if(column >= 0, offset + 1)};
  };
  Offset batch = rows.A.offsets[row];
  Index later = column_in(batch + Lanes);
  for (Range next = terms_of(column_in(batch)); __any_sync(all_lanes, batch < end);
      batch += Lanes) {
    const Range mine = next;
    next = terms_of(later);
    later = column_in(batch + 2 * Lanes);
    if (!body(Range{batch, std::max(std::min(batch + Lanes, end), batch)}, mine)) return;
  }
}

/// A block for each candidate, or for crowded rows a cluster.
inline Grid blocks_for(const Bin& bin, Offset layers, Offset shared_bytes) {
  return {.blocks = bin.candidates,
      .layers = layers,
      .shared_bytes = static_cast<std::size_t>(shared_bytes),
      .cluster = bin.longest == crowded ? largest_cluster : 1};
}

struct Prefix {
  int before;  ///< The sum over the threads before this one.
  int total;
};

/// Every thread of a block must call this. Two calls need a barrier between them.
__device__ inline Prefix block_prefix(int count) {
  __shared__ int of_warp[block_warps];
  const int through = running_sum<warp_size>(count);
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  if (lane_index() == warp_size - 1) of_warp[warp] = through;
  __syncthreads();
  const int through_warp = running_sum<block_warps>(of_warp[lane_index() % block_warps]);
  return {through - count + shuffle(through_warp, warp) - of_warp[warp],
      shuffle(through_warp, block_warps - 1)};
}

/// A thread's terms of one deal. Several, so that their loads overlap.
struct Hand {
  static constexpr int size = 4;

  Offset first_entry;  ///< The deal's terms are those of `entries` entries of A from this one.
  int entries;
  std::array<int, size> owner;  ///< Which of those, or -1 for no term.
  std::array<Offset, size> b;
};

/// Each block of a cluster takes a share of a row's entries, and deals their terms in a window to
/// its threads in turn, however uneven the rows of B are. All threads call body(hand) together. No
/// row of B may have 2^23 entries in the window. There is a barrier before the first call.
template <class Body>
__device__ void deal_terms(const ProductRows& rows, Index row, Range window, const Body& body) {
  __shared__ int before[block_size];
  __shared__ Offset origin[block_size];
  const int thread = static_cast<int>(threadIdx.x);
  const auto share = static_cast<unsigned>(rows.A.length(row) - 1) / cluster_size() + Offset{1};
  const Offset begin = rows.A.offsets[row] + share * cluster_rank();
  const Offset end = std::min(begin + share, rows.A.offsets[row + 1]);
  for (Offset batch = begin; batch < end; batch += block_size) {
    const Range mine = batch + thread < end ? rows.terms(batch + thread, window) : Range{};
    const Prefix prefix = block_prefix(static_cast<int>(mine.size()));
    before[thread] = prefix.before;
    origin[thread] = mine.begin - prefix.before;
    for (int first = 0; first < prefix.total; first += Hand::size * block_size) {
      const int last = std::min(first + Hand::size * block_size, prefix.total) - 1;
      const int lowest = __syncthreads_count(prefix.before <= first) - 1;
      Hand hand{batch + lowest, __syncthreads_count(prefix.before <= last) - lowest, {}, {}};
      std::array<int, Hand::size> terms;
      for (int k = 0; k < Hand::size; ++k) terms[k] = first + k * block_size + thread;
      hand.owner = positions_of(terms, before + lowest, hand.entries);
      for (int k = 0; k < Hand::size; ++k) {
        hand.b[k] = origin[lowest + hand.owner[k]] + terms[k];
        if (terms[k] > last) hand.owner[k] = -1;
      }
      body(hand);
    }
    __syncthreads();
  }
}

}  // namespace sparsa::detail::cuda
