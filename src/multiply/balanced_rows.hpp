// The schedule for uneven rows, which are multiplied in the CSR arrays.
//
// Rows are packed into warps (see backend/row_packs.hpp). Those too long for one warp are cut into
// pieces, whose sums are added in a fixed order.
#pragma once

#include <cstdint>

#include "backend/row_packs.hpp"
#include "multiply/hot_columns.hpp"

namespace sparsa::detail {

struct RowPiece {
  Offset begin;
  Offset end;
  Index row;
  std::int32_t first;  ///< The row's pieces are `count` from this one on.
  std::int32_t count;
};

/// So many that their sums fit a stream's scratch memory.
inline constexpr Offset most_row_pieces = 1 << 16;

struct BalancedView {
  const Index* rows;  ///< Null for all rows.
  const RowPack* packs;
  Offset pack_count;
  const RowPiece* pieces;
  Offset piece_count;
  HotView hot;

  [[nodiscard]] SPARSA_SHARED Index row(Index i) const { return rows == nullptr ? i : rows[i]; }
};

struct BalancedRows {
  /// Schedules the rows with at least `shortest` entries.
  BalancedRows(const Pattern& pattern, Offset shortest);

  [[nodiscard]] BalancedView view() const {
    return {rows.data(), packs.data(), packs.size(), pieces.data(), pieces.size(), hot.view()};
  }

  [[nodiscard]] std::size_t bytes() const {
    return rows.bytes().size() + packs.bytes().size() + pieces.bytes().size() + hot.bytes();
  }

  Index count;
  Offset piece_length;  ///< Longer rows are cut.
  Buffer<Index> rows;
  Buffer<RowPack> packs;
  Buffer<RowPiece> pieces;
  HotColumns hot;
};

}  // namespace sparsa::detail
