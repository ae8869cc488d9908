// The patterns of backend/columns.hpp on OpenMP.
#pragma once

#include "backend/cpu/patterns.hpp"
#include "backend/phase.hpp"

namespace sparsa::detail::cpu {

/// A kernel over cells, as one over the rows of a column.
template <class State, class Body>
auto in_column(Offset first, const State& state, const Body& body) {
  return [=](Offset row) { return body(Cell{row, first + row}, state); };
}

template <class State, class Body>
void sweep_columns(Offset rows, std::span<State> states, const Body& body) {
  for (Offset column = 0; column < std::ssize(states); ++column) {
    if (states[column].phase == Phase::idle) continue;
    cpu::sweep(rows, in_column(column * rows, states[column], body));
  }
}

/// keep(column, sum) for each column that is not idle.
template <class Sum, class State, class Map, class Keep>
void reduce_columns(Offset rows, std::span<State> states, const Map& map, const Keep& keep) {
  for (Offset column = 0; column < std::ssize(states); ++column) {
    if (states[column].phase == Phase::idle) continue;
    keep(column, cpu::reduce<Sum>(rows, in_column(column * rows, states[column], map)));
  }
}

}  // namespace sparsa::detail::cpu
