// Incomplete elimination on the CPU. A row is spread out by column, so that subtracting another
// needs no search: what falls outside the pattern lands in items that are never read.
#include <array>

#include "factor/cpu/in_order.hpp"
#include "factor/elimination.hpp"

namespace sparsa::detail::cpu {
namespace {

/// Bisecting for one entry takes about as long as subtracting this many.
constexpr Offset entries_per_search = 16;

/// A thread's room for a row. It wraps round, but is wider than the band, in which every term
/// lies.
template <class N>
struct Window {
  N* items;
  std::uint32_t mask;

  N& operator[](Index column) const { return items[static_cast<std::uint32_t>(column) & mask]; }

  /// The columns differ, which neither compiler nor processor knows: so all loads come first.
  template <int Count>
  [[gnu::always_inline]] void subtract(N multiplier, const Index* columns, const N* values) const {
    std::array<N*, Count> places;
    std::array<N, Count> results;
    for (int i = 0; i < Count; ++i) {
      places[i] = &(*this)[columns[i]];
      results[i] = *places[i] - multiplier * values[i];
    }
    for (int i = 0; i < Count; ++i) *places[i] = results[i];
  }
};

/// A row's inverse pivot is the flag for all its entries.
template <Scalar T>
SPARSA_SCALAR void eliminate_rows(
    const Elimination<T> elimination, const Window<Number<T>> window, Index begin, Index end) {
  const Index* columns = elimination.schedule.triangle.A.columns;
  Number<T>* factors = elimination.factors;
  for (Index position = begin; position < end; ++position) {
    const auto row = elimination.row(position);
    for (Index t = 0; t < row.length; ++t) window[row.columns[t]] = row.given[t];
    for (Index t = 0; t < row.lower_length; ++t) {
      const Index earlier = row.columns[t];
      const UpperPart upper = elimination.upper_parts[earlier];
      const Number<T> multiplier = window[earlier] * await(elimination.inverse_pivots + earlier);
      std::atomic_thread_fence(std::memory_order_acquire);
      factors[row.first + t] = multiplier;
      if (upper.end - upper.begin <= entries_per_search * (row.length - t)) {
        Offset e = upper.begin;
        for (; e + 4 <= upper.end; e += 4)
          window.template subtract<4>(multiplier, columns + e, factors + e);
        for (; e < upper.end; ++e)
          window.template subtract<1>(multiplier, columns + e, factors + e);
        continue;
      }
      // This keeps a dense row from costing its length for every other row.
      for (Index later = t + 1; later < row.length; ++later) {
        const Offset e = elimination.schedule.triangle.A.find(earlier, row.columns[later]);
        if (e >= 0) window.template subtract<1>(multiplier, columns + e, factors + e);
      }
    }
    for (Index t = row.lower_length + 1; t < row.length; ++t)
      factors[row.first + t] = window[row.columns[t]];
    std::atomic_thread_fence(std::memory_order_release);
    elimination.settle_pivot(row, window[row.number]);
  }
}

}  // namespace

template <Scalar T>
void eliminate(const Elimination<T>& elimination, Index bandwidth) {
  const PatternView& A = elimination.schedule.triangle.A;
  if (A.rows == 0) return;
  const std::uint64_t period = std::bit_ceil(2 * static_cast<std::uint64_t>(bandwidth) + 1);
  const Offset width = std::min<Offset>(A.rows, static_cast<Offset>(period));
  // The gap keeps a thread's prefetcher off its neighbour's lines.
  const Offset spacing = width + 512;
  const auto threads =
      static_cast<int>(std::clamp<Offset>(A.nnz / spacing, 1, omp_get_max_threads()));
  // Stray bits could be subnormal numbers, which are slow.
  for (Offset thread = 0; thread < threads; ++thread)
    cpu_context()->zero(elimination.work + thread * spacing, width * sizeof(T));
  in_order(elimination.schedule, threads, [&](Offset thread, Index begin, Index end) {
    eliminate_rows<T>(elimination,
        {elimination.work + thread * spacing, static_cast<std::uint32_t>(period - 1)}, begin, end);
  });
}

SPARSA_INSTANTIATE(eliminate);

}  // namespace sparsa::detail::cpu
