// A few columns of a dense block, whose sums for one row of A stay in registers.
#pragma once

#include <utility>

#include "multiply/kernels.hpp"

namespace sparsa::detail {

/// Four columns anywhere in memory. Past the block's last one, it repeats that one.
template <Scalar T>
struct StridedColumns {
  static constexpr int width = 4;
  const Number<T>* x[width];
  Offset row_step;
  Number<T> sums[width]{};

  SPARSA_SHARED StridedColumns(const BlockOperands<T>& block, Index first) : row_step(block.x.row) {
    for (int j = 0; j < width; ++j)
      x[j] = block.first.x + block.x.at(0, std::min(first + j, block.columns - 1));
  }

  SPARSA_SHARED void add(Number<T> a, Offset column) {
    for (int j = 0; j < width; ++j) sums[j] += a * x[j][column * row_step];
  }

  SPARSA_SHARED void store(const BlockOperands<T>& block, Offset row, Index first) const {
    for (int j = 0; j < width; ++j) {
      if (first + j < block.columns) block.first.store(block.z.at(row, first + j), sums[j]);
    }
  }
};

inline constexpr int vector_alignment = 16;

/// Adjacent columns of row-major blocks, moved by vector loads and stores. Its loops are spelt out
/// as folds, since GCC leaves one of over 16 steps rolled, and the sums in memory.
template <Scalar T, int Bytes, class = std::make_index_sequence<Bytes / sizeof(T)>>
struct AdjacentColumns;

template <Scalar T, int Bytes, std::size_t... J>
struct AdjacentColumns<T, Bytes, std::index_sequence<J...>> {
  static constexpr int width = sizeof...(J);
  struct alignas(vector_alignment) Items {
    Number<T> of[width];
  };
  const Number<T>* x;
  Offset row_step;
  Number<T> sums[width];

  SPARSA_SHARED AdjacentColumns(const BlockOperands<T>& block, Index first)
      : x(block.first.x + first), row_step(block.x.row) {
    ((sums[J] = {}), ...);
  }

  SPARSA_SHARED void add(Number<T> a, Offset column) {
    const Items& items = *reinterpret_cast<const Items*>(x + column * row_step);
    const Items loaded{{items.of[J]...}};
    ((sums[J] += a * loaded.of[J]), ...);
  }

  SPARSA_SHARED void store(const BlockOperands<T>& block, Offset row, Index first) const {
    const Operands<T>& operands = block.first;
    const Offset at = row * block.z.row + first;
    Items& results = *reinterpret_cast<Items*>(operands.z + at);
    if (operands.alpha == Number<T>{1} && operands.y == nullptr) {
      ((results.of[J] = sums[J]), ...);
    } else {
      const Items all{{sums[J]...}};
      for (int j = 0; j < width; ++j) operands.store(at + j, all.of[j]);
    }
  }
};

/// Whether `AdjacentColumns` can take the block.
template <Scalar T>
bool has_adjacent_columns(const BlockOperands<T>& block) {
  const auto suits = [](const Number<T>* items, Steps steps) {
    return steps.column == 1 && steps.row * sizeof(T) % vector_alignment == 0 &&
           reinterpret_cast<std::uintptr_t>(items) % vector_alignment == 0;
  };
  return suits(block.first.x, block.x) && suits(block.first.z, block.z);
}

}  // namespace sparsa::detail
