// How a GPU takes the rows of a schedule: a warp for each pack, whose rows are all of one level.
#pragma once

#include "backend/row_packs.hpp"
#include "factor/schedule.hpp"

namespace sparsa::detail {

/// Rows in order of level, as `pack_rows` takes them.
struct LevelledRows {
  /// A warp sleeps until the rows this many levels before it are done.
  static constexpr Index levels_awake = 2;

  const Index* rows;
  const Index* levels;
  const Index* level_starts;

  [[nodiscard]] SPARSA_SHARED bool begins_pack(Index i) const {
    return i > 0 && levels[i] != levels[i - 1];
  }

  /// How many rows before a position are in its last few levels.
  [[nodiscard]] SPARSA_SHARED Index reach(Index i) const {
    return i - level_starts[std::max(levels[i] - levels_awake, 0)];
  }
};

inline LevelledRows by_level(const Schedule& schedule) {
  return {schedule.rows.data(), schedule.levels.data(), schedule.level_starts.data()};
}

struct alignas(16) EliminationTask {
  RowPack pack;
  Index reach;
  /// Its one row needs more lanes than a warp has. A bool would leave padding to be read unset.
  int is_oversized;
};

/// In an elimination, a lane subtracts this many entries of each earlier row, and holds this many
/// of its own row. The odd number spreads the lanes over the banks of shared memory.
inline constexpr int subtracted_per_lane = 2;
inline constexpr int held_per_lane = 7;

/// None on the CPU.
[[nodiscard]] Buffer<EliminationTask> elimination_tasks(const Schedule& schedule);

}  // namespace sparsa::detail
