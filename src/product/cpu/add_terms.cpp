// The CPU's numeric phase. Each entry's terms are added in their order.
#include "backend/cpu/parallel.hpp"
#include "product/cpu/batches.hpp"
#include "product/kernels.hpp"

namespace sparsa::detail::cpu {
namespace {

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

  SPARSA_SHARED void by_map(Offset row, RowSlots slots) const {
    N* sums = values.c + rows.offsets[row];
    std::fill_n(sums, rows.length(row), N{});
    Batch<N> products;
    Offset done = 0;
    for_each_batch<Reach>(
        rows, row, {0, rows.B.cols},
        [&](Offset entry, Offset term, Offset at, auto count) {
          multiply<count>(entry, term, &products[at]);
        },
        [&](Offset size) {
          for (Offset i = 0; i < size; ++i) sums[slots[done + i]] += products[i];
          done += size;
          return true;
        });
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
SPARSA_VECTORISED void add_rows(
    const Adder<N, Reach> adder, const SlotView map, std::span<N> sums, Range some) {
  for (Offset row = some.begin; row < some.end; ++row) {
    const RowSlots slots = map.of(row, adder.rows.length(row));
    slots.bytes != nullptr ? adder.by_map(row, slots) : adder.by_table(row, sums);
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
