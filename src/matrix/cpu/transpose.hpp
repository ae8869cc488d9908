// One counting pass, which writes nearly in order for a matrix with any locality. It takes a
// quarter of the time of a radix sort.
#pragma once

#include <array>

#include "backend/cpu/parallel.hpp"
#include "backend/log.hpp"
#include "matrix/pattern.hpp"

namespace sparsa::detail::cpu {

/// Each thread has a run of the entries, and for each column the place of its next one.
class ColumnCursors {
 public:
  /// The last run's cursors are `offsets` from item 1 on, which so end as the transpose's.
  ColumnCursors(const PatternView& A, Offset* offsets);

  [[nodiscard]] Offset run_length() const { return run_length_; }
  [[nodiscard]] Offset* of(Offset run) const {
    return run + 1 < runs_ ? earlier_.data() + run * cols_ : last_;
  }

 private:
  Offset cols_;
  Offset run_length_;
  Offset runs_;
  Buffer<Offset> earlier_;
  Offset* last_;
};

/// By value, so that the compiler sees that no store changes the arguments.
template <class Carry>
void deal_to_columns(const PatternView A, Offset entry, Offset end, Offset* cursors, Index* columns,
    const Carry carry) {
  // A row's columns differ, so several cursors can be loaded before any is stored.
  const auto deal = [&]<std::size_t Count>(
                        Index row, Offset first, std::array<Offset, Count> places) {
    std::array<Offset*, Count> at;
    for (std::size_t i = 0; i < Count; ++i) at[i] = cursors + A.columns[first + i];
    for (std::size_t i = 0; i < Count; ++i) places[i] = *at[i];
    for (std::size_t i = 0; i < Count; ++i) {
      carry(places[i], first + i);
      columns[places[i]] = row;
      *at[i] = places[i] + 1;
    }
  };
  for (Index row = segment_of(A.offsets, 0, A.rows - 1, entry); entry < end; ++row) {
    const Offset stop = std::min(end, A.offsets[row + 1]);
    for (; entry + 4 <= stop; entry += 4) deal(row, entry, std::array<Offset, 4>{});
    for (; entry < stop; ++entry) deal(row, entry, std::array<Offset, 1>{});
  }
}

/// Fills in the pattern of A's transpose, and calls carry(place there, entry of A) for each entry.
template <class Carry>
void transpose_with(const PatternView& A, Offset* offsets, Index* columns, const Carry& carry) {
  const ColumnCursors cursors(A, offsets);
  for_each_chunk(A.nnz, cursors.run_length(), A.nnz, [&](Offset run, Offset begin, Offset end) {
    deal_to_columns(A, begin, end, cursors.of(run), columns, carry);
  });
}

/// The same into a new pattern.
template <class Carry>
[[nodiscard]] std::shared_ptr<const Pattern> transposed(const PatternView& A, const Carry& carry) {
  const Logged logged("MatTranspose", Device::cpu());
  Buffer<Offset> offsets(Device::cpu(), Offset{A.cols} + 1);
  Buffer<Index> columns(Device::cpu(), A.nnz);
  transpose_with(A, offsets.data(), columns.data(), carry);
  return std::make_shared<Pattern>(Shape{A.cols, A.rows}, std::move(offsets), std::move(columns));
}

/// The same, keeping where each of its entries is in A.
void transpose_pattern(const PatternView& A, Offset* offsets, Index* columns, Offset* sources);

}  // namespace sparsa::detail::cpu
