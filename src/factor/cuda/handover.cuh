// Unknowns that pass from stage to stage of one block, through its shared memory.
#pragma once

#include <cuda/barrier>
#include <cuda/ptx>

#include "backend/cuda/collective.cuh"
#include "factor/gpu_order.hpp"

namespace sparsa::detail::cuda {

template <class N>
class Handover {
 public:
  /// No more warps may use it. Each is less than this many stages ahead of the slowest.
  static constexpr int most_warps = 32;

  /// How many positions before a task are kept. The tasks of its stage write fewer after it.
  static constexpr int depth = longest_stage * lanes_per_pack;

  /// The whole block calls this, and then synchronises.
  __device__ void prepare() {
    if (threadIdx.x < most_warps) init(done_ + threadIdx.x, longest_stage * warp_size);
  }

  __device__ N& operator[](Index position) { return items_[position & (2 * depth - 1)]; }

  /// The whole warp calls this once it has written its unknowns. One lane could arrive for all, but
  /// is no faster, and racecheck cannot follow that.
  __device__ void pass_on(int stage, int arrivals) {
    static_cast<void>(done_[stage & (most_warps - 1)].arrive(arrivals));
  }

  /// Stages before the first count as done.
  __device__ void await(int stage) {
    Barrier& barrier = done_[stage & (most_warps - 1)];
    const bool parity = (stage & most_warps) != 0;
    // `wait_parity` sleeps in proportion to its wait, which grows from stage to stage up to 1 ms.
#if __CUDA_ARCH__ >= 900
    auto* handle = ::cuda::device::barrier_native_handle(barrier);
    while (!::cuda::ptx::mbarrier_try_wait_parity(handle, parity ? 1 : 0)) {
    }
#else
    while (!barrier.try_wait_parity_for(parity, ::cuda::std::chrono::nanoseconds(0))) {
    }
#endif
  }

 private:
  using Barrier = ::cuda::barrier<::cuda::thread_scope_block>;

  N items_[2 * depth];
  Barrier done_[most_warps];
};

}  // namespace sparsa::detail::cuda
