// The CPU's symbolic phase: stamp each column that a row meets (Gustavson, ACM TOMS 4(3), 1978).
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "backend/cpu/parallel.hpp"
#include "product/cpu/lookahead.hpp"
#include "product/kernels.hpp"

namespace sparsa::detail::cpu {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr int most_ranked = 128;

/// Counts the items below each. In vector registers and with no branch to guess, the n^2 steps take
/// less time than a comparison sort.
SPARSA_VECTORISED void sort_by_rank(Index* items, int count) {
  constexpr int lanes = 8;
  using Lanes [[gnu::vector_size(lanes * sizeof(Index))]] = Index;
  constexpr int vectors = 3;
  constexpr int block = vectors * lanes;
  std::array<Index, most_ranked + block> unsorted;
  std::array<Index, most_ranked + block> ranks;
  std::memcpy(unsorted.data(), items, count * sizeof(Index));
  std::fill_n(unsorted.begin() + count, block, 0);
  for (int first = 0; first < count; first += block) {
    Lanes mine[vectors];
    Lanes below[vectors]{};
    for (int v = 0; v < vectors; ++v)
      std::memcpy(&mine[v], &unsorted[first + v * lanes], sizeof(Lanes));
    for (int other = 0; other < count; ++other) {
      for (int v = 0; v < vectors; ++v) below[v] -= mine[v] > unsorted[other];  // True is -1.
    }
    for (int v = 0; v < vectors; ++v)
      std::memcpy(&ranks[first + v * lanes], &below[v], sizeof(Lanes));
  }
#pragma GCC unroll 1
  for (int i = 0; i < count; ++i) items[ranks[i]] = unsorted[i];
}

constexpr int flag_group = 64;

/// Counts the raised flags, lowers them and, unless `found` is null, lists their columns.
SPARSA_VECTORISED Index collect_flags(std::uint8_t* flags, Index low, Index width, Index* found) {
  Index count = 0;
  for (Index first = 0; first < width; first += flag_group) {
    std::array<std::uint64_t, flag_group / 8> words;
    std::memcpy(words.data(), flags + first, flag_group);
    const auto sums = std::reduce(words.begin(), words.end());
    if (sums == 0) continue;
    std::memset(flags + first, 0, flag_group);
    if (found == nullptr) {
      count += static_cast<Index>(sums * 0x0101010101010101 >> 56);  // Adds the bytes.
      continue;
    }
    std::uint64_t bits = 0;
    for (int i = 0; i < flag_group / 8; ++i) {
      bits |= words[i] * 0x0102040810204080 >> 56 << 8 * i;  // Packs each byte into a bit.
    }
    for (; bits != 0; bits &= bits - 1) found[count++] = low + first + std::countr_zero(bits);
  }
  return count;
}

/// One row's columns in one window.
struct Window {
  const Table& table;
  const ProductRows& rows;
  Index row;
  Index low;

  [[nodiscard]] Index width() const { return std::min(table.width, rows.B.cols - low); }

  /// each(column) for each term, until finished(the entry's terms) after an entry of A.
  template <class Each, class Finished>
  SPARSA_SHARED void visit(const Each& each, const Finished& finished) const {
    const Index* columns = rows.B.columns;
    for_each_entry(
        rows, row, {low, low + width()},
        [&](Offset /*entry*/, Range terms) {
          looking_ahead(terms.size(), [&](Offset i) { return columns[terms.begin + i]; }, each);
          return !finished(terms);
        },
        columns);
  }
};

/// For a row that fills much of its window: a term costs one store, and the columns come in order.
Index find_by_flags(Window window, Index* found) {
  std::uint8_t* flags = window.table.flags;
  const Index* columns = window.rows.B.columns;
  Index least = window.low + window.width();
  Index most = window.low;
  window.visit([=, low = window.low](Index column) { flags[column - low] = 1; },
      [&](Range terms) {
        if (terms.size() == 0) return false;
        least = std::min(least, columns[terms.begin]);
        most = std::max(most, columns[terms.end - 1]);
        return false;
      });
  const Index skipped = (least - window.low) / flag_group * flag_group;
  return collect_flags(
      flags + skipped, window.low + skipped, most + 1 - window.low - skipped, found);
}

/// For any other. It stops at `most` columns, as there are no more.
template <bool Lists>
Index find_by_stamps(Window window, Index most, Index* found) {
  const Index stamp = window.table.new_stamp();
  Index* marks = window.table.marks;
  Offset count = 0;
  Index excess = 0;
  window.visit(
      [&, low = window.low](Index column) {
        if constexpr (Lists) *(count < most ? found + count : &excess) = column;
        count += std::exchange(marks[column - low], stamp) != stamp ? 1 : 0;
      },
      [&](Range /*terms*/) { return count == most; });
  return static_cast<Index>(count);
}

/// Flags that can be scanned in the time that sorting takes for one item.
constexpr Offset flags_per_sorted_item = 512;

/// The items are distinct, so a bitmap over their range sorts them. It borrows the flags.
void sort_columns(const Table& table, std::span<Index> items) {
  if (items.size() <= most_ranked)
    return sort_by_rank(items.data(), static_cast<int>(items.size()));
  const auto [low, high] = std::ranges::minmax(items);
  if (high - low > 4 * flags_per_sorted_item * std::ssize(items))
    return std::sort(items.begin(), items.end());
  auto* words = reinterpret_cast<std::uint64_t*>(table.flags);
  for (const Index column : items)
    words[(column - low) >> 6] |= std::uint64_t{1} << (column - low) % 64;
  auto next = items.begin();
  for (Index word = 0; next != items.end(); ++word) {
    if (words[word] == 0) continue;
    for (std::uint64_t bits = std::exchange(words[word], 0); bits != 0; bits &= bits - 1)
      *next++ = low + 64 * word + std::countr_zero(bits);
  }
}

/// Flags that can be scanned in the time that a stamp takes more than a flag.
constexpr Offset flags_per_stamp = 16;

template <bool Lists>
Index find_in_row(const Table& table, const ProductRows& rows, Index row, Index* found) {
  const Index most = rows.length(row);
  const bool by_flags = most > most_ranked &&
                        rows.B.cols <= most * (Lists ? flags_per_sorted_item / 4 : flags_per_stamp);
  Index count = 0;
  for (Offset from = 0; count < most;) {
    const Window window{table, rows, row, rows.next_window(row, from, table.width)};
    if (window.low == rows.B.cols) break;
    Index* next = Lists ? found + count : nullptr;
    const Index more =
        by_flags ? find_by_flags(window, next) : find_by_stamps<Lists>(window, most - count, next);
    if (Lists && !by_flags && more > 1) sort_columns(table, {next, next + more});
    count += more;
    from = window.low + window.width();
  }
  return count;
}

void fill_map(const ProductRows& rows, Index row, const Index* found, RowSlots slots) {
  Offset number = 0;
  for (Offset entry = rows.A.offsets[row]; entry < rows.A.offsets[row + 1]; ++entry) {
    for (auto [term, end] = rows.terms(entry); term < end; ++term)
      slots.set(number++, position_of(rows.B.columns[term], found, rows.length(row)));
  }
}

}  // namespace

void find_columns(const Tables& tables, const ProductRows& rows, const Bin& bin, Index* columns,
    const SlotView& map) {
  tables.for_each_row(rows, bin, [=](const Table& table, Index row) {
    if (columns == nullptr) {
      rows.lengths[row] = find_in_row<false>(table, rows, row, nullptr);
    } else {
      Index* found = columns + rows.offsets[row];
      find_in_row<true>(table, rows, row, found);
      const RowSlots slots = map.of(row, rows.length(row));
      if (slots.bytes != nullptr) fill_map(rows, row, found, slots);
    }
  });
}

}  // namespace sparsa::detail::cpu
