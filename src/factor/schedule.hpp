// The order in which the rows of a triangle are solved or factored.
//
// A row's level is above those of the rows that it needs. Rows are listed by level, and a row's
// place in that list is its position. Workers take rows in that order and wait for the values that
// they need (see ready.hpp), so there is no barrier between levels.
#pragma once

#include "matrix/pattern.hpp"
#include "sparsa/triangular.hpp"

namespace sparsa::detail {

/// The entries on one side of a square pattern's diagonal.
struct TriangleView {
  PatternView A;
  Triangle side;
  const Index* lengths;

  /// Rows are numbered by step in the order of a serial solve. This maps either number to the
  /// other.
  [[nodiscard]] SPARSA_SHARED Index flip(Offset i) const {
    return static_cast<Index>(side == Triangle::lower ? i : A.rows - 1 - i);
  }

  /// A row's entries go towards the diagonal, so that those ready soonest come first.
  [[nodiscard]] SPARSA_SHARED int direction() const { return side == Triangle::lower ? 1 : -1; }
  [[nodiscard]] SPARSA_SHARED Offset entry(Offset row, Offset k) const {
    return side == Triangle::lower ? A.offsets[row] + k : A.offsets[row + 1] - 1 - k;
  }

  /// The row's diagonal entry, or -1.
  [[nodiscard]] SPARSA_SHARED Offset pivot(Offset row) const {
    const Offset next = entry(row, lengths[row]);
    return lengths[row] < A.length(row) && A.columns[next] == row ? next : -1;
  }
};

/// How many entries each row has on one side of the diagonal.
[[nodiscard]] Buffer<Index> triangle_lengths(const Pattern& pattern, Triangle side);

/// On the CPU, levels are made of runs of consecutive rows, each for one thread; and if there is
/// one level, it is all a single run.
struct Levels {
  const Index* starts;
  const std::uint8_t* places;  ///< For each position, its place in its run.
  Offset count;
};

struct ScheduleView {
  TriangleView triangle;
  const Index* rows;  ///< By position.

  Levels levels;
};

struct Schedule {
  Schedule(std::shared_ptr<const Pattern> pattern, Triangle side);

  [[nodiscard]] TriangleView triangle() const { return {pattern->view(), side, lengths.data()}; }
  [[nodiscard]] ScheduleView view() const {
    return {triangle(), rows.data(), {level_starts.data(), places.data(), level_starts.size() - 1}};
  }

  std::shared_ptr<const Pattern> pattern;
  Triangle side;
  Buffer<Index> lengths;
  Buffer<Index> rows;
  Buffer<Index> levels;  ///< By position.
  Buffer<Index> level_starts;
  Buffer<std::uint8_t> places;
};

// For each step, these write its level to the low half of a key, and its place in its run above
// that.

namespace cpu {
void find_levels(TriangleView triangle, std::uint64_t* keys);
}

namespace cuda {
void find_levels(const Device& device, TriangleView triangle, std::uint64_t* keys);
}

}  // namespace sparsa::detail
