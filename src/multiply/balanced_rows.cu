#include "multiply/balanced_rows.hpp"

#include "backend/ordering.hpp"
#include "backend/pack_rows.hpp"

namespace sparsa::detail {
namespace {

/// On an H200, 128 and 512 were both slower for matrices with a few long rows.
constexpr Offset shortest_piece = 256;

struct ScheduledRows {
  PatternView A;
  BalancedView schedule;
  Offset piece_length;

  [[nodiscard]] SPARSA_SHARED Offset length(Index i) const { return A.length(schedule.row(i)); }
  [[nodiscard]] SPARSA_SHARED bool is_cut(Index i) const { return length(i) > piece_length; }
  [[nodiscard]] SPARSA_SHARED Offset lanes(Index i) const {
    return is_cut(i) ? 0 : lanes_for(length(i));
  }
  [[nodiscard]] SPARSA_SHARED bool begins_pack(Index /*i*/) const { return false; }
};

Buffer<Index> rows_from(const Pattern& pattern, Offset shortest) {
  const PatternView A = pattern.view();
  Buffer<Offset> flags(pattern.device(), Offset{A.rows} + 1);
  Offset* flag = flags.data();
  for_each(pattern.device(), A.rows,
      SPARSA_KERNEL((Offset row), { flag[row] = A.length(row) >= shortest ? 1 : 0; }));
  return positions_of_ones(std::move(flags));
}

Buffer<RowPiece> cut_long_rows(const Device& device, Index count, ScheduledRows rows) {
  Buffer<Offset> counts(device, Offset{count} + 1);
  Offset* before = counts.data();
  for_each(device, count, SPARSA_KERNEL((Offset i), {
    before[i] = rows.is_cut(i) ? ceil_div(rows.length(i), rows.piece_length) : 0;
  }));
  Buffer<RowPiece> cut(device, counts_to_offsets(counts));
  RowPiece* pieces = cut.data();
  for_each_item(device, {before, count, cut.size()}, SPARSA_KERNEL((Index i, Offset piece), {
    const Index row = rows.schedule.row(i);
    const Offset begin = rows.A.offsets[row] + (piece - before[i]) * rows.piece_length;
    pieces[piece] = {begin, std::min(begin + rows.piece_length, rows.A.offsets[row + 1]), row,
        static_cast<std::int32_t>(before[i]), static_cast<std::int32_t>(before[i + 1] - before[i])};
  }));
  return cut;
}

}  // namespace

BalancedRows::BalancedRows(const Pattern& pattern, Offset shortest)
    : count(pattern.view().rows),
      // A row that is cut has under two pieces for each piece length of its entries.
      piece_length(std::max(shortest_piece, ceil_div(2 * pattern.nnz(), most_row_pieces))),
      rows(pattern.device()),
      packs(pattern.device()),
      pieces(pattern.device()),
      hot(pattern.device()) {
  if (shortest > 0) {
    rows = rows_from(pattern, shortest);
    count = static_cast<Index>(rows.size());
  }
  const ScheduledRows scheduled{pattern.view(), view(), piece_length};
  packs = pack_rows(pattern.device(), count, scheduled);
  pieces = cut_long_rows(pattern.device(), count, scheduled);
}

}  // namespace sparsa::detail
