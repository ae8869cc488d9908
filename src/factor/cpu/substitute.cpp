// Triangular solves on the CPU.
#include <array>

#include "factor/cpu/in_order.hpp"
#include "factor/substitution.hpp"

namespace sparsa::detail::cpu {
namespace {

/// The unknowns where threads wait for each other's.
template <Scalar T>
struct Shared {
  static Number<T> get(const Substitution<T>& solve, Index position) {
    return await(solve.unknowns + position);
  }
  static Index row_at(const Substitution<T>& solve, Index position) {
    return solve.schedule.rows[position];
  }
  static void put(
      const Substitution<T>& solve, Index position, Number<T>* result, Number<T> unknown) {
    solve.store(position, result, unknown);
  }
};

/// The same where one thread takes the rows in order: x itself, which saves a third of the bytes.
template <Scalar T, Triangle Side>
struct InPlace {
  static Index row_at(const Substitution<T>& solve, Index position) {
    return Side == Triangle::lower ? position : solve.schedule.triangle.A.rows - 1 - position;
  }
  static Number<T> get(const Substitution<T>& solve, Index position) {
    return solve.x.items[row_at(solve, position)];
  }
  static void put(
      const Substitution<T>& /*solve*/, Index /*position*/, Number<T>* result, Number<T> unknown) {
    *result = unknown;
  }
};

/// A longer row has four sums, as each addition to one waits for the last.
constexpr Index short_row = 12;

/// Values to prefetch ahead. On one core of a Zen 5 that saves a quarter of a solve beyond the
/// cache; prefetching the other arrays too saved nothing more.
constexpr int values_ahead = 256;

/// The place may lie outside the array, where no pointer may go.
template <class N>
[[gnu::always_inline]] inline void prefetch_at(const N* items, int distance) {
  const std::uintptr_t place = reinterpret_cast<std::uintptr_t>(items) + distance * sizeof(N);
  __builtin_prefetch(reinterpret_cast<const void*>(place));  // NOLINT(performance-no-int-to-ptr)
}

/// A plain solve has no permutation, relaxation or conjugation. Their tests would take a third of
/// the time of short rows.
enum class Form : std::uint8_t { any, plain };

/// A row mostly needs the one just before it, which then costs one multiply-add of waiting: that
/// unknown stays in a register, and its term comes last.
template <SolveLayout Layout, Scalar T, class Unknowns, Form Known = Form::any>
SPARSA_SCALAR void substitute_rows(const Substitution<T> given, Index begin, Index end) {
  Substitution<T> solve = given;
  if constexpr (Known == Form::plain) {
    solve.b.order = solve.x.order = nullptr;
    solve.relaxation = {};
    solve.conjugated = false;
  }
  Number<T> previous{};
  for (Index position = begin; position < end; ++position) {
    const auto row = solve.template row<Layout>(position);
    prefetch_at(row.values, values_ahead * row.step);
    auto equation = solve.equation(position, Unknowns::row_at(solve, position));
    Number<T> unknown = equation.start;
    if (row.length > 0) {
      const Offset last = Offset{row.length - 1} * row.step;
      const auto term = [&](Number<T>& total, Offset k) {
        total += row.values[k] *
                 Unknowns::get(solve, solve.template position_of<Layout>(row.columns[k]));
      };
      Number<T> sum{};
      Offset k = 0;
      if (row.length > short_row) {
        std::array<Number<T>, 4> sums{};
        for (Index left = row.length - 1; left >= 4; left -= 4, k += 4 * row.step) {
          for (int j = 0; j < 4; ++j) term(sums[j], k + j * row.step);
        }
        sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
      }
      for (; k != last; k += row.step) term(sum, k);
      const Index nearest = solve.template position_of<Layout>(row.columns[last]);
      if (nearest != position - 1 || position == begin) [[unlikely]]
        previous = Unknowns::get(solve, nearest);
      unknown = unknown - equation.weight * sum - equation.weight * row.values[last] * previous;
    }
    Unknowns::put(solve, position, equation.result, previous = unknown);
  }
}

/// A row's unknowns for all the columns lie side by side, and fill a vector register. Threads wait
/// on a flag for each row; those come first in the workspace.
template <SolveLayout Layout, Scalar T>
SPARSA_VECTORISED void substitute_block(const Substitution<T> solve, Index begin, Index end) {
  using Items = std::array<Number<T>, substituted_together>;
  const Offset rows = solve.schedule.triangle.A.rows;
  auto* unknowns =
      reinterpret_cast<Items*>(solve.unknowns + block_workspace(rows) / (substituted_together + 1));
  Real<T>* flags = reinterpret_cast<Real<T>*>(solve.unknowns);
  for (Index position = begin; position < end; ++position) {
    const auto row = solve.template row<Layout>(position);
    Items sums{};
    for (Offset k = 0; k != Offset{row.length} * row.step; k += row.step) {
      const Index needed = solve.template position_of<Layout>(row.columns[k]);
      await(flags + needed);
      std::atomic_thread_fence(std::memory_order_acquire);
      for (int j = 0; j < substituted_together; ++j) sums[j] += row.values[k] * unknowns[needed][j];
    }
    const Index number = solve.schedule.rows[position];
    const auto [scale, weight] = solve.weights(position);
    const Number<T>* b = &solve.b[number];
    Number<T>* x = &solve.x[number];
    Items found;
    for (int j = 0; j < substituted_together; ++j)
      found[j] = solve.oriented(b[std::min(j, solve.count - 1) * rows]);
    for (int j = 0; j < substituted_together; ++j) found[j] = scale * found[j] - weight * sums[j];
    unknowns[position] = found;
    std::atomic_thread_fence(std::memory_order_release);
    publish(flags + position, Real<T>{});
    for (int j = 0; j < solve.count; ++j) x[j * rows] = solve.oriented(unknowns[position][j]);
  }
}

template <class Unknowns, Scalar T>
auto copied_rows(const Substitution<T>& solve) {
  constexpr SolveLayout copied = SolveLayout::automatic;
  const bool is_plain = solve.b.order == nullptr && solve.x.order == nullptr &&
                        solve.relaxation == Relaxation{} && !(is_complex<T> && solve.conjugated);
  return is_plain ? substitute_rows<copied, T, Unknowns, Form::plain>
                  : substitute_rows<copied, T, Unknowns>;
}

}  // namespace

template <Scalar T>
void substitute(const Substitution<T>& substitution) {
  const ScheduleView& schedule = substitution.schedule;
  // One thread in order never meets a pending value.
  if (schedule.levels.count > 1)
    mark_pending(Device::cpu(), std::span(substitution.unknowns, schedule.triangle.A.rows));
  constexpr SolveLayout csr = SolveLayout::csr;
  constexpr SolveLayout copied = SolveLayout::automatic;
  const bool is_csr = substitution.layout == csr;
  auto rows = is_csr ? substitute_rows<csr, T, Shared<T>> : copied_rows<Shared<T>>(substitution);
  if (substitution.count > 1) {
    rows = is_csr ? substitute_block<csr, T> : substitute_block<copied, T>;
  } else if (schedule.levels.count == 1 && !is_csr && substitution.x.order == nullptr &&
             !(is_complex<T> && substitution.conjugated)) {
    rows = schedule.triangle.side == Triangle::lower
               ? copied_rows<InPlace<T, Triangle::lower>>(substitution)
               : copied_rows<InPlace<T, Triangle::upper>>(substitution);
  }
  in_order(schedule, omp_get_max_threads(),
      [&](Offset /*thread*/, Index begin, Index end) { rows(substitution, begin, end); });
}

SPARSA_INSTANTIATE(substitute);

}  // namespace sparsa::detail::cpu
