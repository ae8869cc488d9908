// Unknowns that pass from warp to warp of one block, through its shared memory.
#pragma once

#include <cuda/barrier>
#include <cuda/ptx>
#include <limits>

#include "backend/cuda/collective.cuh"

namespace sparsa::detail::cuda {

using Barrier = ::cuda::barrier<::cuda::thread_scope_block>;

/// One column's unknowns of a block whose warps solve consecutive rows.
template <class N>
struct BlockUnknowns {
  N items[block_size];
  Barrier solved[block_warps];  ///< Each opens once, when all lanes of its warp have arrived.
};

/// A thread's view of them. By default there are none, and all unknowns are elsewhere.
template <class N>
struct Handover {
  BlockUnknowns<N>* block = nullptr;
  Index first = std::numeric_limits<Index>::max();    ///< The position of the block's first row,
  Index of_warp = std::numeric_limits<Index>::max();  ///< and in lane w, of that of warp w.

  [[nodiscard]] __device__ Handover column(int j) const {
    return block != nullptr ? Handover{block + j, first, of_warp} : *this;
  }

  [[nodiscard]] __device__ bool has(Index position) const {
    return block != nullptr && position >= first;
  }

  __device__ N& operator[](Index position) const { return block->items[position - first]; }

  /// The whole warp calls this once it has written its unknowns.
  __device__ void pass_on() const {
    if (block != nullptr) static_cast<void>(block->solved[threadIdx.x / warp_size].arrive());
  }

  /// How many earlier warps have rows up to a position. The whole warp calls this.
  [[nodiscard]] __device__ int warps_up_to(Index position) const {
    return block != nullptr ? __popc(__ballot_sync(all_lanes, of_warp <= position)) : 0;
  }

  __device__ void await(int warps) const {
    for (int warp = 0; warp < warps; ++warp) {
#if __CUDA_ARCH__ >= 900
      // `wait_parity` soon sleeps for longer than a level takes.
      auto* barrier = ::cuda::device::barrier_native_handle(block->solved[warp]);
      while (!::cuda::ptx::mbarrier_try_wait_parity(barrier, 0)) {
      }
#else
      block->solved[warp].wait_parity(false);
#endif
    }
  }
};

}  // namespace sparsa::detail::cuda
