// The patterns of backend/patterns.hpp over segments, on CUDA.
#pragma once

#include <bit>

#include "backend/cuda/collective.cuh"
#include "backend/segments.hpp"

namespace sparsa::detail::cuda {

/// `segment_of` by a whole warp, which cuts the range in 32 at each step.
__device__ inline Offset segment_by_warp(const Segments& segments, Offset low, Offset item) {
  for (Offset span = segments.count - low; span > 1;) {
    const Offset step = ceil_div(span, warp_size);
    const Offset probe = lane_index() * step;
    const bool is_before = probe < span && segments.offsets[low + probe] <= item;
    const Offset skipped = (__popc(__ballot_sync(all_lanes, is_before)) - 1) * step;
    low += skipped;
    span = std::min(step, span - skipped);
  }
  return low;
}

/// A warp takes a run of items. Its lanes hold the ends of the next 32 segments.
template <class Body>
__global__ void for_each_item_kernel(Segments segments, Offset per_warp, Body body) {
  await_turn();
  const int lane = lane_index();
  Offset first = thread_index() / warp_size * per_warp;
  const Offset end = std::min(first + per_warp, segments.items);
  const auto ends_from = [&](Offset low) {
    return segments.offsets[std::min<Offset>(low + 1 + lane, segments.count)];
  };
  Offset low = 0;
  for (Offset ends = 0; first < end;) {
    const int my_end = static_cast<int>(std::clamp<Offset>(ends - first, 0, warp_size + 1));
    const int covered = std::min(__shfl_sync(all_lanes, my_end, warp_size - 1),
        static_cast<int>(std::min<Offset>(end - first, +warp_size)));
    const auto segment = static_cast<Index>(low + lanes_up_to<warp_size>(lane, my_end));
    low = covered == 0 ? segment_by_warp(segments, low, first)
                       : low + __popc(__ballot_sync(all_lanes, my_end <= covered));
    ends = ends_from(low);  // Before the body, so that their loads overlap.
    if (lane < covered) body(segment, first + lane);
    first += covered;
  }
}

template <class Body>
void for_each_item(const Device& device, Segments segments, const Body& body) {
  // Longer runs spread the cost of the first search, but empty segments make them slow.
  const Offset rounds = segments.items < segments.count ? 1 : segments.items >> 20;
  const Offset per_warp = std::clamp<Offset>(rounds, 1, 16) * warp_size;
  const Offset threads = ceil_div(segments.items, per_warp) * warp_size;
  launch<for_each_item_kernel<Body>>(
      Gpu::of(device), {ceil_div(threads, block_size)}, segments, per_warp, body);
}

/// A segment goes to 2^shift lanes; or if that would leave each over 32 items, to the warp, or the
/// block.
template <class Sum, class Map, class Store>
__global__ void __launch_bounds__(block_size)
    reduce_segments_kernel(Segments segments, Offset longest, int shift, Map map, Store store) {
  await_turn();
  const auto length_of = [&](Offset segment) {
    return segment < segments.count ? segments.length(segment, longest) : -1;
  };
  const auto sum_over = [&](Offset segment, int first, int step) {
    Sum sum{};
    const Offset end = segments.offsets[segment + 1];
#pragma unroll 4
    for (Offset item = segments.offsets[segment] + first; item < end; item += step) {
      sum = sum + map(static_cast<Index>(segment), item);
    }
    return sum;
  };
  constexpr Offset most_for_warp = 32 * warp_size;
  const int lanes = 1 << shift;
  const int rank = lane_index() & (lanes - 1);
  const Offset mine = thread_index() >> shift;
  const Offset length = length_of(mine);
  const bool is_short = length >= 0 && length <= 32 * lanes;
  Sum sum = is_short && length > 0 ? sum_over(mine, rank, lanes) : Sum{};
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    sum = sum + shuffle_down(sum, distance);
  if (is_short && rank == 0) store(static_cast<Index>(mine), sum);

  const bool is_for_warp = rank == 0 && length > 32 * lanes && length <= most_for_warp;
  for (unsigned left = __ballot_sync(all_lanes, is_for_warp); left != 0; left &= left - 1) {
    const Offset segment = shuffle(mine, __ffs(static_cast<int>(left)) - 1);
    sum = warp_sum(sum_over(segment, lane_index(), warp_size));
    if (lane_index() == 0) store(static_cast<Index>(segment), sum);
  }

  Offset segment = Offset{blockIdx.x} * block_size >> shift;
  for (int left = __syncthreads_count(rank == 0 && length > most_for_warp); left > 0; ++segment) {
    if (length_of(segment) <= most_for_warp) continue;
    sum = block_sum(sum_over(segment, static_cast<int>(threadIdx.x), block_size));
    if (threadIdx.x == 0) store(static_cast<Index>(segment), sum);
    __syncthreads();
    --left;
  }
}

template <class Sum, class Map, class Store>
void reduce_segments(const Device& device, Segments segments, Offset longest, Sum /*zero*/,
    const Map& map, const Store& store) {
  // Up to eight items a lane. Where that leaves the GPU idle, more lanes help any long segments.
  const Offset count = std::max(segments.count, 1);
  const Offset each = segments.items > 1 << 20 ? 8 : 2;
  const Offset lanes = std::max(ceil_div(segments.items, each * count), ceil_div(1 << 19, count));
  const int shift = std::bit_width(std::clamp<std::size_t>(lanes, 1, warp_size) - 1);
  launch<reduce_segments_kernel<Sum, Map, Store>>(Gpu::of(device),
      {ceil_div(Offset{segments.count} << shift, block_size)}, segments, longest, shift, map,
      store);
}

}  // namespace sparsa::detail::cuda
