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

/// Launches a layer of blocks for each column, in batches whose partial sums fit the scratch
/// memory.
template <auto Function, class... Arguments>
void launch_columns(const Gpu& gpu, Offset rows, Offset columns, const Arguments&... arguments) {
  Grid grid = resident_grid<Function>(gpu, rows, sweep_block_size);
  const Offset batch = Offset{Scratch::partial_bytes / Scratch::result_bytes} / grid.blocks;
  for (Offset first = 0; first < columns; first += batch) {
    grid.layers = std::min(batch, columns - first);
    launch<Function>(gpu, grid, rows, first, arguments...);
  }
}

template <class State, class Body>
__global__ void __launch_bounds__(sweep_block_size)
    sweep_columns_kernel(Offset rows, Offset first_column, State* states, Body body) {
  await_turn();
  const Offset column = first_column + blockIdx.y;
  const State state = states[column];
  if (state.phase == Phase::idle) return;
  for (Offset row = thread_index(); row < rows; row += thread_count()) {
    body(Cell{row, column * rows + row}, state);
  }
}

template <class State, class Body>
void sweep_columns(const Device& device, Offset rows, std::span<State> states, const Body& body) {
  launch_columns<sweep_columns_kernel<State, Body>>(
      Gpu::of(device), rows, std::ssize(states), states.data(), body);
}

template <class State, class Body>
__global__ void update_columns_kernel(State* states, Offset count, Body body) {
  await_turn();
  const Offset column = thread_index();
  if (column < count && states[column].phase != Phase::idle) body(states[column]);
}

template <class State, class Body>
void update_columns(const Device& device, std::span<State> states, const Body& body) {
  launch<update_columns_kernel<State, Body>>(Gpu::of(device),
      {ceil_div(std::ssize(states), warp_size), warp_size}, states.data(), std::ssize(states),
      body);
}

/// Runs backwards, unlike multiplies and sweeps, so that it and the kernel after it each begin with
/// the rows that the one before left in L2.
template <class Sum, class State, class Map, class Finish>
__global__ void __launch_bounds__(sweep_block_size) reduce_columns_kernel(
    Offset rows, Offset first_column, State* states, Map map, Finish finish, Scratch scratch) {
  await_turn();
  const Offset column = first_column + blockIdx.y;
  const State state = states[column];
  if (state.phase == Phase::idle) return;
  Sum sum{};
  const Offset last_warp = (rows - 1) / warp_size * warp_size;
  for (Offset row = last_warp - thread_index() + 2 * lane_index(); row >= 0;
      row -= thread_count()) {
    if (row < rows) sum = sum + map(Cell{row, column * rows + row}, state);
  }
  grid_sum(sum, scratch, [&](Sum total) { finish(states[column], total); });
}

template <class Sum, class State, class Map, class Finish>
void reduce_columns(const Device& device, Offset rows, std::span<State> states, Sum /*zero*/,
    const Map& map, const Finish& finish) {
  static_assert(sizeof(Sum) <= Scratch::result_bytes);
  const Gpu& gpu = Gpu::of(device);
  launch_columns<reduce_columns_kernel<Sum, State, Map, Finish>>(
      gpu, rows, std::ssize(states), states.data(), map, finish, gpu.scratch());
}

}  // namespace sparsa::detail::cuda
