// The layout for rows of similar length, in which a lane takes a row.
//
// Entries on well-filled diagonals are stored diagonal by diagonal, with no index. The rest go into
// slices of consecutive rows, slot by slot, each slice as wide as its longest row. Padding is zero.
#pragma once

#include <cstdint>
#include <vector>

#include "matrix/pattern.hpp"

namespace sparsa::detail {

/// Rows in a slice: a warp, or a vector register of doubles.
inline constexpr int gpu_slice_height = 32;
inline constexpr int cpu_slice_height = 8;

/// That of the device which runs the caller. Kernels divide by it, so it must be a constant.
SPARSA_SHARED Offset slice_height() {
#ifdef __CUDA_ARCH__
  return gpu_slice_height;
#else
  return cpu_slice_height;
#endif
}

/// The longest row whose entries a 16-bit source can number.
inline constexpr Offset longest_sliced_row = 65535;

/// What the planner decides.
struct SliceChoice {
  std::vector<Index> diagonals;  ///< Column minus row, ascending.
  int block = 1;  ///< Columns come in runs of this many, which share an index. 1 with diagonals.
  Offset row_limit = 0;  ///< Longer rows are left out.
};

/// The columns of the sliced entries. A group is one index for each row of a slice.
struct SliceColumns {
  const Offset* first_group;  ///< For each slice, and one more. Null if there are no groups.

  const std::uint16_t* row_slots;  ///< How many of its slice's slots each row fills.

  /// For each group, the least column, to which `low` is added. If its columns are too far apart
  /// for that, the complement of the group of `high` that has their upper 16 bits.
  const Index* bases;
  const std::uint16_t* low;
  const std::uint16_t* high;
  int block;
};

/// A choice, and how wide it makes each slice.
struct SliceSizes {
  SliceSizes(const Pattern& pattern, SliceChoice choice);

  [[nodiscard]] Offset diagonal_values() const {
    return std::ssize(choice.diagonals) * diagonal_stride;
  }
  [[nodiscard]] Offset sliced_values() const { return groups * height * choice.block; }
  [[nodiscard]] Offset values() const { return diagonal_values() + sliced_values(); }

  SliceChoice choice;
  int height;
  Offset diagonal_stride;
  Buffer<Index> diagonals;
  Buffer<Offset> first_group;
  Buffer<std::uint16_t> row_slots;
  Offset groups = 0;
};

/// The part of the layout that does not depend on the values.
struct Slices : SliceSizes {
  Slices(const Pattern& pattern, SliceSizes sizes);

  [[nodiscard]] SliceColumns columns() const {
    return {groups > 0 ? first_group.data() : nullptr, row_slots.data(), bases.data(), low.data(),
        high.data(), choice.block};
  }

  [[nodiscard]] std::size_t index_bytes() const {
    return (groups > 0 ? first_group.bytes().size() + row_slots.bytes().size() : 0) +
           bases.bytes().size() + low.bytes().size() + high.bytes().size();
  }

  /// For each stored value, diagonals first: its position in its CSR row plus one, or 0 for
  /// padding.
  Buffer<std::uint16_t> sources;
  Buffer<Index> bases;
  Buffer<std::uint16_t> low;
  Buffer<std::uint16_t> high;
};

}  // namespace sparsa::detail
