// The order in which a GPU solves the rows of a triangle.
//
// Where levels are wide, all warps take them in turn, and each level costs a trip to L2 and back.
// Otherwise the rows are cut into parts, and a block solves each, level by level, through its
// shared memory. Only a chain's steps from one part to a later one then go through L2.
//
// A part's tasks come in stages. The tasks of a stage are of one level, and wait for the stage
// before.
#pragma once

#include "backend/row_packs.hpp"
#include "factor/schedule.hpp"

namespace sparsa::detail {

/// In tasks.
inline constexpr int longest_stage = 32;

/// A lane takes a quad of a row's strict entries. The first quad is padded at its start.
SPARSA_SHARED Index quads_for(Index entries) {
  return static_cast<Index>(ceil_div(entries, entries_per_lane));
}

/// Some bits of a word. nvcc keeps the bytes of real bit fields in a register each.
template <int First, int Count>
struct Bits {
  static constexpr unsigned most = (1U << Count) - 1;

  SPARSA_SHARED static int of(unsigned word) { return static_cast<int>(word >> First & most); }
  SPARSA_SHARED static unsigned holding(Offset value) {
    return static_cast<unsigned>(value & most) << First;
  }
};

/// A warp's rows, which are all of one level.
struct alignas(16) SolveTask {
  using Quads = Bits<0, 6>;      ///< From the first on.
  using Oversized = Bits<6, 1>;  ///< Whether its one row has more quads before those.
  using Halvings = Bits<7, 3>;   ///< That it takes to add up the lanes of a row.

  using Reach = Bits<10, 22>;  ///< Where levels are wide: see LevelledRows.

  // In a part instead.
  using Stage = Bits<10, 6>;     ///< Its number wraps round.
  using Arrivals = Bits<16, 6>;  ///< Those of a stage add up to `longest_stage`.

  RowPack pack;
  std::uint32_t first_quad;  ///< In a copy of all rows in this order.
  unsigned facts;

  template <class Fact>
  [[nodiscard]] SPARSA_SHARED int get() const {
    return Fact::of(facts);
  }
};

enum class Parting : std::uint8_t { if_faster, never };

struct GpuOrder {
  /// Empty on the CPU.
  GpuOrder(const Schedule& schedule, Parting parting);

  /// Completes the tasks, given where each position's entries begin in the copy.
  void place_quads(const Buffer<Offset>& offsets, Offset entries);

  Buffer<Index> rows;  ///< By position. Empty if they are in the schedule's order.
  Buffer<SolveTask> tasks;
  Buffer<Index> parts;  ///< The first task of each, and one more. Empty where levels are wide.

  /// Each column takes blocks of its own in parts, which then may not keep up.
  bool suits_several_columns = true;
};

}  // namespace sparsa::detail
