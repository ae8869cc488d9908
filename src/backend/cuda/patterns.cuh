// The patterns of backend/patterns.hpp on CUDA.
#pragma once

#include "backend/buffer.hpp"
#include "backend/cuda/collective.cuh"
#include "backend/cuda/segments.cuh"

namespace sparsa::detail::cuda {

/// Few blocks leave few partial sums to add at the end.
inline constexpr int sweep_block_size = 512;

template <class Body>
__global__ void for_each_kernel(Offset count, Offset per_block, Body body) {
  await_turn();
  const Offset begin = blockIdx.x * per_block;
  const Offset end = std::min(begin + per_block, count);
  for (Offset i = begin + threadIdx.x; i < end; i += block_size) body(i);
}

/// Blocks go through the items in order, so that a stencil finds its neighbours in L2. A thread
/// takes several light items, since starting a block costs more than one of them.
template <class Body>
void for_each(const Device& device, Offset count, const Body& body, Offset weight = 1) {
  const Offset each = std::max(std::clamp<Offset>(count >> 20, 1, weight > 1 ? 1 : 4), count >> 38);
  launch<for_each_kernel<Body>>(
      Gpu::of(device), {ceil_div(count, each * block_size)}, count, each * block_size, body);
}

template <class Sum, class Map>
__global__ void __launch_bounds__(sweep_block_size)
    reduce_kernel(Offset count, Map map, Scratch scratch) {
  await_turn();
  Sum sum{};
  for (Offset i = thread_index(); i < count; i += thread_count()) sum = sum + map(i);
  grid_sum(sum, scratch, [&](Sum total) { *static_cast<Sum*>(scratch.result) = total; });
}

template <class Sum, class Map>
Sum reduce(const Device& device, Offset count, Sum /*zero*/, const Map& map) {
  Gpu& gpu = Gpu::of(device);
  constexpr auto kernel = reduce_kernel<Sum, Map>;
  return gpu.result_of<Sum>([&] {
    launch<kernel>(
        gpu, resident_grid<kernel>(gpu, count, sweep_block_size), count, map, gpu.scratch());
  });
}

}  // namespace sparsa::detail::cuda
