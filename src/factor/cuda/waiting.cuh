// Waiting as a whole warp, which is quicker than lanes that leave a loop one by one.
#pragma once

#include "backend/cuda/collective.cuh"
#include "factor/ready.hpp"

namespace sparsa::detail::cuda {

/// Values that a lane needs from other rows.
template <class N, int Count>
struct Awaited {
  const N* places[Count];
  N values[Count];

  /// Takes a first look. One that is not `wanted` is zero.
  __device__ void expect(int k, bool wanted, const N* place) {
    places[k] = place;
    values[k] = wanted ? peek(place) : N{};
  }

  /// Whether the whole warp has all of its own.
  [[nodiscard]] __device__ bool are_ready() const {
    bool waiting = false;
#pragma unroll
    for (int k = 0; k < Count; ++k) waiting |= is_pending(values[k]);
    return __any_sync(all_lanes, waiting) == 0;
  }

  /// Reads all that are still pending, at once.
  __device__ void poll() {
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      if (is_pending(values[k])) values[k] = peek(places[k]);
    }
  }

  /// Thousands of warps that polled all their values would flood L2. So until its turn is near, a
  /// warp sleeps on the single value `gate`, if there is one.
  __device__ void wait(const N* gate) {
    if (are_ready()) return;
    while (gate != nullptr && __any_sync(all_lanes, is_pending(peek(gate))) != 0) __nanosleep(64);
    do {
      poll();
    } while (!are_ready());
  }
};

}  // namespace sparsa::detail::cuda
