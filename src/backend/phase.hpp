#pragma once

#include <cstdint>

#include "backend/portable.hpp"

namespace sparsa::detail {

/// How far one column of an iteration is. The host queues steps without knowing this, so each
/// column drops out by itself: a `stopping` one finishes its step, and patterns skip an `idle` one.
enum class Phase : std::uint8_t { idle, running, stopping };

/// The state of a column that has no scalars.
struct Running {
  Phase phase = Phase::running;
};

SPARSA_SHARED bool any_running(Strided<Phase> phases, Index columns) {
  for (Index column = 0; column < columns; ++column) {
    if (phases[column] == Phase::running) return true;
  }
  return false;
}

/// An item of a dense block.
struct Cell {
  Offset row;
  Offset index;  ///< Its position in the block, column after column.
};

}  // namespace sparsa::detail
