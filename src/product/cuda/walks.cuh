// The two ways that GPU threads share a row: some lanes of a warp, or a whole block.
#pragma once

#include <bit>

#include "backend/cuda/collective.cuh"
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

/// run(lanes, grid) with a group of at least `wanted` lanes, or a warp, for each candidate of a
/// bin. Each group has `bytes` of shared memory.
template <class Run>
void with_groups(const Bin& bin, Offset wanted, Offset bytes, const Run& run) {
  const auto launch_with = [&]<int Lanes>(std::integral_constant<int, Lanes> lanes) {
    constexpr Offset block_bytes = 40 << 10;  // Below what a block gets without asking.
    int groups = 128 / Lanes;
    while (groups * bytes > block_bytes && groups * Lanes > warp_size) groups /= 2;
    run(lanes, Grid{ceil_div(bin.candidates, groups), groups * Lanes, 1,
                   static_cast<std::size_t>(groups * bytes)});
  };
  if (wanted <= 4) return launch_with(std::integral_constant<int, 4>());
  if (wanted <= 8) return launch_with(std::integral_constant<int, 8>());
  if (wanted <= 16) return launch_with(std::integral_constant<int, 16>());
  launch_with(std::integral_constant<int, warp_size>());
}

/// body(first entry, this lane's terms) for each batch of a row's entries, one a lane. The next
/// batch is loaded meanwhile.
template <int Lanes, class Body>
__device__ void for_each_batch(
    const Group<Lanes>& group, const ProductRows& rows, Index row, const Body& body) {
  const Offset end = rows.A.offsets[row + 1];
  const auto load = [&](Offset batch) {
    return batch + group.lane < end ? rows.terms(batch + group.lane) : Range{};
  };
  Offset batch = rows.A.offsets[row];
  for (Range next = load(batch); __any_sync(all_lanes, batch < end); batch += Lanes) {
    const Range mine = next;
    next = load(batch + Lanes);
    body(Range{batch, std::max(std::min(batch + Lanes, end), batch)}, mine);
  }
}

/// Threads of a block that takes a row. One with very many entries in A needs the most.
inline constexpr int crowded_block_size = 1024;

struct Prefix {
  int before;  ///< The sum over the threads before this one.
  int total;
};

/// Every thread of a block must call this. Two calls need a barrier between them.
template <int Threads>
__device__ Prefix block_prefix(int count) {
  constexpr int warps = Threads / warp_size;
  __shared__ int of_warp[warps];
  const int through = running_sum<warp_size>(count);
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  if (lane_index() == warp_size - 1) of_warp[warp] = through;
  __syncthreads();
  const int through_warp = running_sum<warps>(of_warp[lane_index() % warps]);
  return {through - count + shuffle(through_warp, warp) - of_warp[warp],
      shuffle(through_warp, warps - 1)};
}

/// Entries of A and B that multiply.
struct Term {
  bool exists;
  Offset a;
  Offset b;
};

/// Deals a row's terms in a window to the threads of a block in turn, however uneven the rows of B
/// are. All lanes of a warp call body(term) together. No row of B may have 2^21 entries in the
/// window. There is a barrier before the first call and after the last.
template <int Threads, class Body>
__device__ void deal_terms(const ProductRows& rows, Index row, Range window, const Body& body) {
  __shared__ int before[Threads];
  __shared__ Offset origin[Threads];
  const int thread = static_cast<int>(threadIdx.x);
  const Offset end = rows.A.offsets[row + 1];
  for (Offset batch = rows.A.offsets[row]; batch < end; batch += Threads) {
    const Range mine = batch + thread < end ? rows.terms(batch + thread, window) : Range{};
    const Prefix prefix = block_prefix<Threads>(static_cast<int>(mine.size()));
    before[thread] = prefix.before;
    origin[thread] = mine.begin - prefix.before;
    __syncthreads();
    for (int term = thread; term - lane_index() < prefix.total; term += Threads) {
      int owner = 0;
#pragma unroll
      for (int step = Threads / 2; step > 0; step /= 2) {
        if (before[owner + step] <= term) owner += step;
      }
      body(Term{term < prefix.total, batch + owner, origin[owner] + term});
    }
    __syncthreads();
  }
}

}  // namespace sparsa::detail::cuda
