// The rows of C = A B as kernels see them. A term is one a(i, k) b(k, j); a row's terms come in the
// order of A's entries and then of B's.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "matrix/pattern.hpp"

namespace sparsa::detail {

struct Range {
  Offset begin = 0;
  Offset end = 0;

  [[nodiscard]] SPARSA_SHARED Offset size() const { return end - begin; }
};

/// The threads that share a row, and which of them this is.
struct Team {
  int lane = 0;
  int lanes = 1;
};

/// For each column, the last of some ascending ones that is not above it, or else the first. All
/// lanes take the same steps.
template <std::size_t Size>
SPARSA_SHARED std::array<Index, Size> positions_of(
    std::array<Index, Size> wanted, const Index* columns, Index count) {
  std::array<Index, Size> low{};
  for (; count > 1; count -= count / 2) {
    for (std::size_t k = 0; k < Size; ++k) {
      if (columns[low[k] + count / 2] <= wanted[k]) low[k] += count / 2;
    }
  }
  return low;
}

SPARSA_SHARED Index position_of(Index column, const Index* columns, Index count) {
  return positions_of<1>({column}, columns, count)[0];
}

/// Rows up to this size are short: a GPU sums each within one warp, and it may have a slot map.
inline constexpr Index longest_short_row = 512;

/// The size of a row with so many entries in A that several blocks of a GPU should share them.
inline constexpr Index crowded = std::numeric_limits<Index>::max();

struct ProductRows {
  PatternView A;
  PatternView B;
  const Offset* offsets = nullptr;  ///< Of C, once its rows are counted.
  Offset* lengths = nullptr;        ///< Until then: a bound on each, which the count replaces.
  const Index* columns = nullptr;   ///< Of C, once they are listed.
  const Index* leaders = nullptr;   ///< See repeats.hpp. Null if every row leads.

  [[nodiscard]] SPARSA_SHARED Offset leader(Offset row) const {
    return leaders != nullptr ? leaders[row] : row;
  }

  [[nodiscard]] SPARSA_SHARED Index length(Offset row) const {
    return static_cast<Index>(offsets != nullptr ? offsets[row + 1] - offsets[row] : lengths[row]);
  }

  /// With a short result, a row's terms must be many too, or sharing it costs more than it saves.
  [[nodiscard]] SPARSA_SHARED bool is_crowded(Offset row, Index its_length) const {
    constexpr Offset many = 8192;
    const Offset entries = A.length(row);
    return entries > longest_short_row &&
           (its_length > longest_short_row || entries > many || entries * B.nnz > many * B.rows);
  }

  /// A GPU counts all bins at once. Until it ends, a count is negative, or the row could pass into
  /// another bin whose kernel has no room for it.
  SPARSA_SHARED void set_counted(Offset row, Offset count) const { lengths[row] = -count; }
  [[nodiscard]] SPARSA_SHARED bool is_counted(Offset row) const {
    return offsets == nullptr && lengths[row] < 0;
  }

  /// What rows are binned by. Zero for one that needs no work.
  [[nodiscard]] SPARSA_SHARED Index size(Offset row) const {
    const Index its_length = leader(row) == row ? length(row) : 0;
    if (its_length <= 0) return 0;
    if (is_crowded(row, its_length)) return crowded;
    return std::clamp(its_length, static_cast<Index>(A.length(row)), crowded - 1);
  }

  /// The entries of B that an entry of A multiplies.
  [[nodiscard]] SPARSA_SHARED Range terms(Offset entry) const {
    const Offset* offset = B.offsets + A.columns[entry];
    return {offset[0], offset[1]};
  }

  /// Those of them in a window of columns.
  [[nodiscard]] SPARSA_SHARED Range terms(Offset entry, Range window) const {
    auto [begin, end] = terms(entry);
    if (window.begin > 0 && begin < end && B.columns[begin] < window.begin) {
      begin = lower_bound(B.columns, begin + 1, end, window.begin);
    }
    if (window.end < B.cols && begin < end && B.columns[end - 1] >= window.end) {
      end = lower_bound(B.columns, begin, end - 1, window.end);
    }
    return {begin, end};
  }

  /// Where a row's next window of `width` columns starts, with none before `from`; `B.cols` if it
  /// has no more. A team takes the least of its answers.
  [[nodiscard]] SPARSA_SHARED Index next_window(
      Offset row, Offset from, Offset width, Team team = {}) const {
    if (from + width >= B.cols) return static_cast<Index>(std::min<Offset>(from, B.cols));
    Index first = B.cols;
    for (Offset entry = A.offsets[row] + team.lane; entry < A.offsets[row + 1];
        entry += team.lanes) {
      const Range rest = terms(entry, {from, B.cols});
      if (rest.size() > 0) first = std::min(first, B.columns[rest.begin]);
    }
    return first;
  }
};

/// The values of A, B and C.
template <class N>
struct ProductValues {
  const N* a;
  const N* b;
  N* c;
};

}  // namespace sparsa::detail
