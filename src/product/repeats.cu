#include "product/repeats.hpp"

#include "backend/patterns.hpp"
#include "backend/uniform.hpp"
#include "product/teams.hpp"

namespace sparsa::detail {
namespace {

constexpr Index no_shift = std::numeric_limits<Index>::min();

/// One thread compares two rows, so longer ones are taken to differ.
constexpr Offset longest_compared = 1024;

/// How many rows of B apart the terms of two repeating rows may be: the unknowns of a node.
constexpr Index furthest_step = 8;

/// Runs end at multiples of this, so that leaders are found without a scan.
constexpr Offset longest_run = 256;

/// Whether a row is as long as the one before, and neither empty nor too long to compare.
SPARSA_SHARED bool comparable(const PatternView& A, Offset row) {
  const Offset length = A.length(row);
  return row > 0 && length > 0 && length <= longest_compared && A.length(row - 1) == length;
}

/// The one value of shift(entry, the same entry of the row before) along a row, or `no_shift`.
/// It looks at `most` entries.
template <class Shift>
SPARSA_SHARED Index common_shift(
    const PatternView& A, Offset row, Shift shift, Offset most = longest_compared) {
  if (!comparable(A, row)) return no_shift;
  const Index* now = A.columns + A.offsets[row];
  const Index* before = A.columns + A.offsets[row - 1];
  const Index first = shift(now[0], before[0]);
  for (Offset i = 1; i < std::min(now - before, most) && first != no_shift; ++i) {
    if (shift(now[i], before[i]) != first) return no_shift;
  }
  return first;
}

struct Difference {
  SPARSA_SHARED Index operator()(Index column, Index before) const { return column - before; }
};

/// Guesses how far a row of B is moved from the one before.
struct GuessedSteps {
  static constexpr Offset entries = 4;
  PatternView B;

  SPARSA_SHARED Index operator[](Offset row) const {
    return common_shift(B, row, Difference{}, entries);
  }
};

/// How far one row of B is moved from an earlier one.
template <class Steps>
struct RowShift {
  Steps steps;  ///< Of each row from the one before.

  SPARSA_SHARED Index operator()(Index row, Index before) const {
    if (row - before == 1) return steps[row];
    if (row < before || row - before > furthest_step) return no_shift;
    Index shift = 0;
    for (; row > before; --row) {
      const Index step = steps[row];
      if (step == no_shift) return no_shift;
      shift += step;
    }
    return shift;
  }
};

/// By the first entries of a sample of rows.
bool many_may_repeat(const Device& device, PatternView A, PatternView B) {
  const Offset samples = std::min<Offset>(ceil_div(A.rows, 16), 1024);
  const int repeats = reduce(device, samples, SPARSA_KERNEL((Offset i), {
    const Offset row = sampled(i, samples, A.rows);
    return common_shift(A, row, RowShift<GuessedSteps>{{B}}, GuessedSteps::entries) != no_shift ? 1
                                                                                                : 0;
  }));
  return repeats > samples / 8;
}

Buffer<Index> leaders_of(const Device& device, PatternView A, PatternView B) {
  const Buffer<Index> steps(device, B.rows);
  Index* step = steps.data();
  for_each(device, B.rows,
      SPARSA_KERNEL((Offset row), { step[row] = common_shift(B, row, Difference{}); }),
      mean_length(B));

  Buffer<Index> leaders(device, A.rows);
  Index* leader = leaders.data();
  const Offset repeats = reduce(device, A.rows, SPARSA_KERNEL((Offset row), {
    const bool repeat =
        row % longest_run != 0 && common_shift(A, row, RowShift<const Index*>{step}) != no_shift;
    leader[row] = repeat ? -1 : static_cast<Index>(row);
    return Offset{repeat ? 1 : 0};
  }));
  if (repeats <= A.rows / 8) return Buffer<Index>(device);

  for_each(device, ceil_div(A.rows, longest_run),
      SPARSA_KERNEL((Offset run),
          {
            const Offset end = std::min<Offset>((run + 1) * longest_run, A.rows);
            Index last = 0;
            for (Offset row = run * longest_run; row < end; ++row) {
              leader[row] = last = std::max(last, leader[row]);
            }
          }),
      longest_run);
  return leaders;
}

/// How far a row's columns are from its leader's: as far as their first terms are.
SPARSA_SHARED Index shift_from(const ProductRows& rows, Offset leader, Offset row) {
  const Offset from = rows.terms(rows.A.offsets[leader]).begin;
  const Offset to = rows.terms(rows.A.offsets[row]).begin;
  return from == to ? 0 : rows.B.columns[to] - rows.B.columns[from];
}

}  // namespace

Buffer<Index> find_leaders(
    const Device& device, const PatternView& A, const PatternView& B, Offset spare) {
  const bool affordable = (Offset{A.rows} + B.rows) * Offset{sizeof(Index)} <= spare;
  constexpr Offset repays_a_wait = 1 << 20;  // Entries of A, on a GPU.
  const bool pays = affordable && (!device.is_cuda() || A.nnz >= repays_a_wait);
  return pays && many_may_repeat(device, A, B) ? leaders_of(device, A, B) : Buffer<Index>(device);
}

void repeat_lengths(const Device& device, const ProductRows& rows) {
  if (rows.leaders == nullptr) return;
  for_each(device, rows.A.rows, SPARSA_KERNEL((Offset row), {
    if (rows.leaders[row] != row) rows.lengths[row] = rows.lengths[rows.leaders[row]];
  }));
}

void repeat_columns(const Device& device, const ProductRows& rows, Offset nnz, Index* columns) {
  if (rows.leaders == nullptr) return;
  const Offset mean = nnz / rows.A.rows;
  const Teams teams(device, mean / 4);
  for_each(device, teams.threads(rows.A.rows),
      SPARSA_KERNEL((Offset thread),
          {
            const Offset row = teams.row(thread);
            const Offset leader = rows.leaders[row];
            if (leader == row) return;
            const Team team = teams.team(thread);
            const Index shift = shift_from(rows, leader, row);
            const Index* from = columns + rows.offsets[leader];
            Index* to = columns + rows.offsets[row];
            const Offset length = rows.length(row);
            for (Offset i = team.lane; i < length; i += team.lanes) to[i] = from[i] + shift;
          }),
      mean);
}

}  // namespace sparsa::detail
