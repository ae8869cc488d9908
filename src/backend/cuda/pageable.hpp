// Large copies between a GPU and ordinary host memory.
#pragma once

#include "backend/cuda/context.cuh"

namespace sparsa::detail::cuda {

/// The driver moves such memory through a pinned buffer with one thread. Doing so with all threads
/// pays from this size on.
inline constexpr std::size_t least_relayed_bytes = 4 << 20;

/// Follows the work on the GPU's stream, and is complete on return.
void relay(Gpu& gpu, Side destination, void* to, const void* from, std::size_t bytes);

}  // namespace sparsa::detail::cuda
