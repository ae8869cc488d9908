// Patterns over the columns of dense blocks, whose scalars never leave the device in one process.
#pragma once

#include "backend/cpu/columns.hpp"
#include "backend/patterns.hpp"
#include "backend/shares.hpp"

#ifdef __CUDACC__
#include "backend/cuda/columns.cuh"
#endif

namespace sparsa::detail {

/// The columns of dense blocks of one shape, each with its scalars and its `phase` on the device.
/// Each rank has some of the rows, and a copy of the scalars.
template <class State>
struct Columns {
  Device device;
  Offset rows;
  std::span<State> states;
  Communicator ranks{};

  /// body(cell, state) for each cell of each column that is not idle.
  template <class Body>
  void sweep(const Body& body) const {
    SPARSA_ON_GPU(device, cuda::sweep_columns(device, rows, states, body.gpu));
    cpu::sweep_columns(rows, states, body.cpu);
  }

  /// body(state) for each column that is not idle, which it may change.
  template <class Body>
  void update(const Body& body) const {
    SPARSA_ON_GPU(device, cuda::update_columns(device, states, body.gpu));
    for (State& state : states) {
      if (state.phase != Phase::idle) body.cpu(state);
    }
  }

  /// finish(state, sum) for each column not idle, with the sum of map(cell, state) over its cells.
  /// Between the two, the ranks combine the sums of all columns in one all-reduce.
  template <class Map, class Finish>
  void reduce(const Map& map, const Finish& finish) const {
    SPARSA_ON_GPU(device,
        cuda::reduce_columns(device, ranks, rows, states, zero_of(map), map.gpu, finish.gpu));
    using Sum = decltype(zero_of(map));
    const auto finish_one = [&](Offset column, Sum total) { finish.cpu(states[column], total); };
    const auto shares = Shares<Sum>::room(device, ranks, states.size());
    cpu::reduce_columns<Sum>(rows, states, map.cpu, [&](Offset column, Sum sum) {
      shares.sums != nullptr ? shares.keep(column, sum) : finish_one(column, sum);
    });
    shares.combine(device, ranks, finish_one);
  }
};

}  // namespace sparsa::detail
