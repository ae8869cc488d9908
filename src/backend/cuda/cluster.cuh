// Blocks that run together and read each other's shared memory. They lie along the grid's z. Before
// Hopper, each block is a cluster of its own.
#pragma once

#include <cooperative_groups.h>

namespace sparsa::detail::cuda {

/// The most that every GPU with clusters allows.
inline constexpr int largest_cluster = 8;

__device__ inline int cluster_size() { return static_cast<int>(gridDim.z); }
__device__ inline int cluster_rank() { return static_cast<int>(blockIdx.z); }

/// A barrier for all its threads. A block may not end while another reads its memory.
__device__ inline void sync_cluster() {
#if __CUDA_ARCH__ >= 900
  if (cluster_size() > 1) return cooperative_groups::cluster_group::sync();
#endif
  __syncthreads();
}

/// Another block's copy of an item of shared memory.
template <class Item>
__device__ Item in_block(const Item& item, [[maybe_unused]] int rank) {
#if __CUDA_ARCH__ >= 900
  if (cluster_size() > 1) return *cooperative_groups::cluster_group::map_shared_rank(&item, rank);
#endif
  return item;
}

}  // namespace sparsa::detail::cuda
