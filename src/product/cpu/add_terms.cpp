// The CPU's numeric phase. Each entry's terms are added in their order.
#include "backend/cpu/parallel.hpp"
#include "product/cpu/batches.hpp"
#include "product/kernels.hpp"

namespace sparsa::detail::cpu {
namespace {

/// Mapped rows repeat each other, so their loops end where the branch predictor expects. The slots
/// of one entry's terms differ, which lets their loads come first.
template <class N, class Slot>
SPARSA_UNFUSED void add_by_map(
    const ProductRows& rows, const ProductValues<N> values, Offset row, const Slot* slots) {
  constexpr int together = 4;
  N* sums = values.c + rows.offsets[row];
  std::fill_n(sums, rows.length(row), N{});
  const PatternView A = rows.A;
  const Offset* starts = rows.B.offsets;
  for (Offset entry = A.offsets[row], last = A.offsets[row + 1]; entry < last; ++entry) {
    N a = values.a[entry];
    const N* b = values.b + starts[A.columns[entry]];
    const N* end = values.b + starts[A.columns[entry] + 1];
    for (; end - b >= together; b += together, slots += together) {
      std::array<N*, together> places;
      std::array<N, together> results;
      for (int k = 0; k < together; ++k) {
        places[k] = sums + slots[k];
        results[k] = *places[k] + a * b[k];
      }
      for (int k = 0; k < together; ++k) *places[k] = results[k];
    }
    for (; b < end; ++b) sums[*slots++] += a * *b;
  }
}

template <class N, int Reach>
struct Adder {
  ProductRows rows;
  ProductValues<N> values;

  template <int Count>
  SPARSA_SHARED void multiply(Offset entry, Offset term, N* products) const {
    const N a = values.a[entry];
    const N* b = values.b + term;
#pragma GCC ivdep
#pragma GCC unroll 1
    for (int i = 0; i < Count; ++i) products[i] = a * b[i];
  }

  SPARSA_SHARED void by_table(Offset row, std::span<N> sums) const {
    const Range whole{rows.offsets[row], rows.offsets[row + 1]};
    Batch<Index> columns;
    Batch<N> products;
    for (Offset next = whole.begin; next < whole.end;) {
      const Offset low = rows.columns[next];
      const Offset high = low + std::ssize(sums);
      // A window that holds the whole row need not be looked for in the rows of B.
      const bool is_last = rows.columns[whole.end - 1] < high;
      for_each_batch<Reach>(
          rows, row, {next == whole.begin ? 0 : low, is_last ? rows.B.cols : high},
          [&](Offset entry, Offset term, Offset at, auto count) {
            std::memcpy(&columns[at], rows.B.columns + term, count * sizeof(Index));
            multiply<count>(entry, term, &products[at]);
          },
          [&](Offset size) {
            std::fill_n(&products[size], group, N{});
            for_each_group(columns, size, [&](Offset first, const Group<Offset>& some) {
              for (int k = 0; k < group; ++k) sums[some[k] - low] += products[first + k];
            });
            return true;
          },
          rows.B.columns, values.b);
      const Offset end = is_last ? whole.end : lower_bound(rows.columns, next, whole.end, high);
      for (; next < end; ++next) values.c[next] = std::exchange(sums[rows.columns[next] - low], {});
    }
  }
};

template <class N, int Reach>
SPARSA_UNFUSED void add_rows(
    const Adder<N, Reach> adder, const SlotView map, std::span<N> sums, Range some) {
  for (Offset row = some.begin; row < some.end; ++row) {
    const RowSlots slots = map.of(row, adder.rows.length(row));
    if (slots.bytes == nullptr) {
      adder.by_table(row, sums);
    } else if (slots.wide) {
      add_by_map(
          adder.rows, adder.values, row, reinterpret_cast<const std::uint16_t*>(slots.bytes));
    } else {
      add_by_map(adder.rows, adder.values, row, slots.bytes);
    }
  }
}

}  // namespace

template <Scalar T>
void add_terms(const Tables& tables, const ProductRows& rows, const Bin& bin, const SlotView& map,
    const ProductValues<Number<T>>& values) {
  const auto add = [&](const Table& table, Range some) {
    with_reach(rows.B, [&](auto reach) {
      add_rows<Number<T>, reach>({rows, values}, map, table.sums<Number<T>>(), some);
    });
  };
  tables.share_out(rows, bin, std::cref(add));
}

SPARSA_INSTANTIATE(add_terms);

}  // namespace sparsa::detail::cpu
