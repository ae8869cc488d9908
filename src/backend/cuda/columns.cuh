// The patterns of backend/columns.hpp on CUDA.
#pragma once

#include "backend/cuda/patterns.cuh"
#include "backend/shares.hpp"

namespace sparsa::detail::cuda {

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
__global__ void __launch_bounds__(sweep_block_size)
    reduce_columns_kernel(Offset rows, Offset first_column, State* states, Map map, Finish finish,
        Scratch scratch, Shares<Sum> shares) {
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
  grid_sum(sum, scratch, [&](Sum total) {
    if (shares.sums != nullptr) return shares.keep(column, total);
    finish(states[column], total);
  });
}

template <class Sum, class State, class Finish>
__global__ void finish_kernel(State* state, Sum total, Finish finish) {
  await_turn();
  finish(*state, total);
}

template <class Sum, class State, class Map, class Finish>
void reduce_columns(const Device& device, const Communicator& ranks, Offset rows,
    std::span<State> states, Sum /*zero*/, const Map& map, const Finish& finish) {
  static_assert(sizeof(Sum) <= Scratch::result_bytes);
  const Gpu& gpu = Gpu::of(device);
  const auto shares = Shares<Sum>::room(device, ranks, states.size());
  launch_columns<reduce_columns_kernel<Sum, State, Map, Finish>>(
      gpu, rows, std::ssize(states), states.data(), map, finish, gpu.scratch(), shares);
  shares.combine(device, ranks, [&](Offset column, Sum total) {
    launch<finish_kernel<Sum, State, Finish>>(gpu, {1, 1}, &states[column], total, finish);
  });
}

}  // namespace sparsa::detail::cuda
