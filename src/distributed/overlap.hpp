// Finds the rows near a rank's own, and their entries. It reads patterns alone, on the host.
#pragma once

#include <limits>

#include "matrix/pattern.hpp"
#include "sparsa/distributed.hpp"

namespace sparsa::detail {

/// An overlap that takes in every row, coupled or not.
inline constexpr int whole_matrix = std::numeric_limits<int>::max();

/// A rank's rows of a square matrix.
struct OwnRows {
  const Partition& partition;
  const Pattern& inner;
  const Pattern& outer;
  std::span<const Offset> ghosts;
};

/// A rank's own rows and the borrowed ones, numbered together in the order of the whole.
struct Overlap {
  std::vector<Offset> borrowed_rows;
  Offset below;  ///< How many of those come before the own rows.

  /// Of the whole: those of each rank's diagonal block, and then of its off-diagonal one.
  Partition entries;
  std::vector<Offset> borrowed_entries{};

  /// The pattern, and where each entry is among the own ones and then the borrowed ones.
  std::vector<Offset> offsets{0};
  std::vector<Index> columns{};
  std::vector<Offset> sources{};
};

/// Takes the rows within `distance` steps in the matrix's graph, and with them the rest of each
/// node of `block` rows.
[[nodiscard]] Overlap find_overlap(const OwnRows& own, int distance, int block);

}  // namespace sparsa::detail
