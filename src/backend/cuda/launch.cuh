// The one place where kernels are launched.
#pragma once

#include <algorithm>
#include <array>

#include "backend/cuda/context.cuh"

namespace sparsa::detail::cuda {

inline constexpr int warp_size = 32;
inline constexpr int block_size = 256;
inline constexpr int block_warps = block_size / warp_size;

/// The shared memory that a block gets without asking for more.
inline constexpr std::size_t shared_bytes_unasked = 48 << 10;

/// `blocks`, or as many as a multiprocessor of the GPU being compiled for can hold.
constexpr int fitting_blocks([[maybe_unused]] int threads, int blocks) {
#if __CUDA_ARCH__ == 750
  return std::min(blocks, 1024 / threads);
#else
  return blocks;
#endif
}

enum class NextKernel : std::uint8_t { starts_early, starts_late };

/// Every kernel begins with this. Its blocks may start while the kernel before it still runs, which
/// hides most of a launch, so they wait here until that one's writes are visible.
__device__ inline void await_turn([[maybe_unused]] NextKernel next = NextKernel::starts_early) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  if (next == NextKernel::starts_early) asm volatile("griddepcontrol.launch_dependents;");
#endif
}

struct Grid {
  Offset blocks;
  int threads = block_size;
  Offset layers = 1;
  std::size_t shared_bytes = 0;
  bool all_at_once = false;  ///< A cooperative launch starts only when every block has a place.
  int cluster = 1;           ///< Blocks in place of each, where the GPU can. See cluster.cuh.
};

struct KernelFacts {
  int resident_blocks;  ///< On one multiprocessor.
  bool is_for_hopper;   ///< Or later. Only then does it await its turn, or know of clusters.
  std::size_t static_shared_bytes;
};

template <auto Function>
const KernelFacts& facts_of(const Gpu& gpu, int threads) {
  static const KernelFacts facts = [&] {
    const Current current(gpu.ordinal());
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, Function), "loading a kernel");
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, Function, threads, 0),
        "sizing a grid");
    return KernelFacts{blocks, attributes.ptxVersion >= 90, attributes.sharedSizeBytes};
  }();
  return facts;
}

/// Blocks for `count` threads, but no more than can run at once: the kernel loops over the rest.
template <auto Function>
Grid resident_grid(const Gpu& gpu, Offset count, int threads = block_size) {
  const Offset most =
      Offset{facts_of<Function>(gpu, threads).resident_blocks} * gpu.multiprocessors();
  return {std::clamp<Offset>(ceil_div(count, threads), 1, most), threads};
}

template <auto Function, class... Arguments>
void launch(const Gpu& gpu, Grid grid, const Arguments&... arguments) {
  if (grid.blocks == 0) return;
  const Current current(gpu.ordinal());
  const KernelFacts& facts = facts_of<Function>(gpu, grid.threads);
  if (grid.shared_bytes + facts.static_shared_bytes > shared_bytes_unasked) {
    // Always the most, so that a launch from another thread cannot lower it.
    const std::size_t most = gpu.shared_memory() - facts.static_shared_bytes;
    check(cudaFuncSetAttribute(
              Function, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(most)),
        "reserving shared memory");
  }
  std::array<cudaLaunchAttribute, 2> how{};
  if (grid.all_at_once) {
    how[0].id = cudaLaunchAttributeCooperative;
    how[0].val.cooperative = 1;
  } else {
    how[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    how[0].val.programmaticStreamSerializationAllowed = facts.is_for_hopper ? 1 : 0;
  }
  const unsigned cluster = facts.is_for_hopper ? grid.cluster : 1;
  how[1].id = cudaLaunchAttributeClusterDimension;
  how[1].val.clusterDim = {1, 1, cluster};
  const cudaLaunchConfig_t configuration{
      .gridDim = dim3(grid.blocks, grid.layers, cluster),
      .blockDim = dim3(grid.threads),
      .dynamicSmemBytes = grid.shared_bytes,
      .stream = gpu.queue(),
      .attrs = how.data(),
      .numAttrs = cluster > 1 ? 2U : 1U,
  };
  check(cudaLaunchKernelEx(&configuration, Function, arguments...), "a kernel launch");
}

__device__ inline Offset thread_index() { return Offset{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline Offset thread_count() { return Offset{gridDim.x} * blockDim.x; }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % warp_size); }

}  // namespace sparsa::detail::cuda
