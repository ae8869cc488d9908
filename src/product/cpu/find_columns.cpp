// The CPU's symbolic phase: stamp each column that a row meets (Gustavson, ACM TOMS 4(3), 1978).
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "backend/cpu/parallel.hpp"
#include "product/cpu/batches.hpp"
#include "product/kernels.hpp"

namespace sparsa::detail::cpu {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr int most_ranked = 128;

/// Counts the items below each. In vector registers and with few branches to guess, the n^2 steps
/// take less time than a comparison sort. The last group is filled up with the first item.
SPARSA_SHARED void sort_by_rank(const Index* items, Index count, Index* sorted) {
  using Lanes [[gnu::vector_size(group * sizeof(Index))]] = Index;
  for (Index first = 0; first < count; first += group) {
    Lanes mine;
    std::memcpy(&mine, items + first, sizeof mine);
    Lanes below = (mine > items[0]) & -(-count & (group - 1));
    for (Index others = 0; others < count; others += group) {
      for (int k = 0; k < group; ++k) below -= mine > items[others + k];  // True is -1.
    }
    std::array<Index, group> ranks;
    std::memcpy(ranks.data(), &below, sizeof below);
    for (int k = 0; k < group; ++k) sorted[ranks[k]] = items[first + k];
  }
}

constexpr int flag_group = 64;

/// Counts the raised flags, lowers them and, unless `found` is null, lists their columns.
Index collect_flags(std::uint8_t* flags, Index low, Index width, Index* found) {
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

/// Flags that can be scanned in the time that sorting takes for one item.
constexpr Offset flags_per_sorted_item = 512;

/// The items are distinct, so a bitmap over their range sorts them.
[[gnu::noinline]] void sort_many(const Table& table, std::span<const Index> items, Index* sorted) {
  const auto [low, high] = std::ranges::minmax(items);
  if (high - low > 4 * flags_per_sorted_item * std::ssize(items))
    return std::sort(sorted, std::ranges::copy(items, sorted).out);
  auto* words = reinterpret_cast<std::uint64_t*>(table.flags);
  for (const Index column : items)
    words[(column - low) >> 6] |= std::uint64_t{1} << (column - low) % 64;
  for (Index word = 0; word <= (high - low) >> 6; ++word) {
    if (words[word] == 0) continue;
    for (std::uint64_t bits = std::exchange(words[word], 0); bits != 0; bits &= bits - 1)
      *sorted++ = low + 64 * word + std::countr_zero(bits);
  }
}

/// Each way counts a row's columns in the window from `low` and, unless `found` is null, lists
/// them.
template <int Reach>
struct Finder {
  ProductRows rows;
  Table table;

  [[nodiscard]] Range window(Offset low) const { return {low, low + table.width}; }

  /// For a row that fills much of its window: a term costs one store, and the columns come in
  /// order.
  [[gnu::noinline]] Index by_scan(Offset row, Index low, Index* found) const {
    std::uint8_t* flags = table.flags;
    const Index* columns = rows.B.columns;
    Index least = rows.B.cols - 1;
    Index most = low;
    for (Offset entry = rows.A.offsets[row]; entry < rows.A.offsets[row + 1]; ++entry) {
      const auto [begin, end] = rows.terms(entry, window(low));
      if (begin == end) continue;
      least = std::min(least, columns[begin]);
      most = std::max(most, columns[end - 1]);
#pragma GCC unroll 4
      for (Offset term = begin; term < end; ++term) flags[columns[term] - low] = 1;
    }
    const Index skipped = (least - low) / flag_group * flag_group;
    return collect_flags(flags + skipped, low + skipped, most + 1 - low - skipped, found);
  }

  /// For any other. It stops at `most` columns, as there are no more.
  template <bool Lists>
  SPARSA_SHARED Index by_stamps(Offset row, Offset low, Index most, Index* found) const {
    Index* marks = table.marks;
    Index* list = table.list;
    const Index stamp = table.new_stamp();
    Batch<Index> columns;
    Offset count = 0;
    for_each_batch<Reach>(
        rows, row, window(low),
        [&](Offset /*entry*/, Offset term, Offset at, auto size) {
          std::memcpy(&columns[at], rows.B.columns + term, size * sizeof(Index));
        },
        [&](Offset size) {
          for_each_group(columns, size, [&](Offset /*first*/, const Group<Offset>& some) {
            Group<Index> before;
            for (int k = 0; k < group; ++k) before[k] = std::exchange(marks[some[k] - low], stamp);
            for (int k = 0; k < group; ++k) {
              if constexpr (Lists) list[count] = static_cast<Index>(some[k]);
              count += before[k] != stamp ? 1 : 0;
            }
          });
          return count < most;
        },
        rows.B.columns);
    if (Lists && count > most_ranked) {
      sort_many(table, {list, list + count}, found);
    } else if (Lists) {
      std::fill_n(list + count, group, Index{list[0]});
      sort_by_rank(list, static_cast<Index>(count), found);
    }
    return static_cast<Index>(count);
  }

  /// `least` is what is known of the row's length from below.
  template <bool Lists>
  SPARSA_SHARED Index in_row(Offset row, Index* found, Index least = 0) const {
    const Index most = rows.length(row);
    const bool scans = most > table.longest_list ||
                       (least > most_ranked && rows.B.cols <= least * flags_per_sorted_item / 4);
    Index count = 0;
    for (Offset from = 0; count < most && from < rows.B.cols;) {
      const Index low = rows.next_window(row, from, table.width);
      if (low == rows.B.cols) break;
      Index* next = Lists ? found + count : nullptr;
      count += scans ? by_scan(row, low, next) : by_stamps<Lists>(row, low, most - count, next);
      from = window(low).end;
    }
    return count;
  }
};

[[gnu::noinline]] void fill_map(
    const ProductRows& rows, Offset row, const Index* found, RowSlots slots) {
  Offset number = 0;
  for (Offset entry = rows.A.offsets[row]; entry < rows.A.offsets[row + 1]; ++entry) {
    for (auto [term, end] = rows.terms(entry); term < end; ++term)
      slots.set(number++, position_of(rows.B.columns[term], found, rows.length(row)));
  }
}

template <int Reach>
SPARSA_VECTORISED void count_rows(const Finder<Reach> finder, Range some) {
  const ProductRows& rows = finder.rows;
  const Page& draft = finder.table.draft;
  for (Offset row = some.begin; row < some.end; ++row) {
    if (rows.leader(row) != row) continue;
    Index* found = draft.open(row, rows.length(row));
    rows.lengths[row] = found != nullptr ? finder.template in_row<true>(row, found)
                                         : finder.template in_row<false>(row, nullptr);
    if (found != nullptr) draft.close(rows.length(row));
  }
}

template <int Reach>
SPARSA_VECTORISED void list_rows(
    const Finder<Reach> finder, Index* columns, const SlotView map, Range some) {
  const ProductRows& rows = finder.rows;
  for (Offset row = some.begin; row < some.end; ++row) {
    if (rows.leader(row) != row) continue;
    Index* found = columns + rows.offsets[row];
    if (const Index* drafted = finder.table.draft.find(row)) {
      std::copy_n(drafted, rows.length(row), found);
    } else {
      finder.template in_row<true>(row, found, rows.length(row));
    }
    const RowSlots slots = map.of(row, rows.length(row));
    if (slots.bytes != nullptr) fill_map(rows, row, found, slots);
  }
}

}  // namespace

void find_columns(const Tables& tables, const ProductRows& rows, const Bin& bin, Index* columns,
    const SlotView& map) {
  const auto find = [&](const Table& table, Range some) {
    with_reach(rows.B, [&](auto reach) {
      const Finder<reach> finder{rows, table};
      rows.offsets == nullptr ? count_rows(finder, some) : list_rows(finder, columns, map, some);
    });
  };
  tables.share_out(rows, bin, std::cref(find));
}

}  // namespace sparsa::detail::cpu
