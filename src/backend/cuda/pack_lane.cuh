#pragma once

#include "backend/cuda/collective.cuh"
#include "backend/row_packs.hpp"

namespace sparsa::detail::cuda {

static_assert(lanes_per_pack == warp_size);

/// This thread's part in a pack of rows.
struct PackLane {
  __device__ explicit PackLane(RowPack pack) {
    const int lane = lane_index();
    const unsigned up_to_here = pack.heads & (all_lanes >> (warp_size - 1 - lane));
    const unsigned later = pack.heads ^ up_to_here;
    const int head = warp_size - 1 - __clz(static_cast<int>(up_to_here));
    row = pack.first + __popc(up_to_here) - 1;
    rank = lane - head;
    lanes = (later != 0 ? __ffs(static_cast<int>(later)) - 1 : warp_size) - head;
  }

  /// The sum over each row's lanes, in its first. Only those of rank below `busy` have a term, and
  /// the whole warp gives the same `busy`.
  template <class N>
  __device__ N row_sum(N sum, int busy = warp_size) const {
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
      if (distance >= busy) break;
      const N other = shuffle_down(sum, distance);
      if (rank + distance < lanes) sum += other;
    }
    return sum;
  }

  Index row;  ///< In the list that was packed.
  int rank;   ///< Among the row's lanes.
  int lanes;
};

}  // namespace sparsa::detail::cuda
