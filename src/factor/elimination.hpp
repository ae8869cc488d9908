// The arithmetic of one row of an incomplete LU factorisation: Gaussian elimination in the order
// IKJ, dropping whatever falls outside the pattern.
#pragma once

#include "factor/gpu_tasks.hpp"
#include "factor/pivot_rule.hpp"
#include "factor/ready.hpp"

namespace sparsa::detail {

/// One of several lanes that share a row.
struct Teammate {
  int rank = 0;
  int lanes = 1;
};

/// A row's entries after its diagonal, in one load.
struct alignas(16) UpperPart {
  Offset begin;
  Offset end;
};

/// Each is set to 1 if it happens in any row.
struct PivotEvents {
  int rescued = 0;
  int refused = 0;
};

template <Scalar T>
struct Elimination {
  using N = Number<T>;

  struct Row {
    Index number;
    Offset first;  ///< Its first entry in the pattern.
    Index length;
    Index lower_length;
    const Index* columns;
    const N* given;
    N* values;
  };

  ScheduleView schedule;  ///< Of the lower triangle. The pattern has every diagonal entry.
  const UpperPart* upper_parts;
  const N* given;
  N* work;     ///< As large as the factors: room for rows that a back end does not keep elsewhere.
  N* factors;  ///< L below the diagonal, and D U on and above it. On a GPU, pending at the start.

  N* inverse_pivots;  ///< By row; pending at the start.

  PivotRule rule;
  Real<T> rescue;  ///< Added to each pivot that the rule does not accept.
  PivotEvents* events;

  [[nodiscard]] SPARSA_SHARED Row row(Index position) const {
    const PatternView& A = schedule.triangle.A;
    const Index number = schedule.rows[position];
    const Offset first = A.offsets[number];
    const UpperPart upper = upper_parts[number];
    return {number, first, static_cast<Index>(upper.end - first),
        static_cast<Index>(upper.begin - 1 - first), A.columns + first, given + first,
        work + first};
  }

  /// Subtracts a multiple of an earlier row, to remove entry t. It changes only entries after t.
  SPARSA_SHARED void eliminate(const Row& row, Index t, Teammate me) const {
    const PatternView& A = schedule.triangle.A;
    const UpperPart upper = upper_parts[row.columns[t]];
    const Entries theirs{A.columns + upper.begin, static_cast<Index>(upper.end - upper.begin)};
    const Entries mine{row.columns + t + 1, row.length - t - 1};
    const N multiplier = row.values[t] * await(inverse_pivots + row.columns[t]);
    const auto subtract = [&](Offset from, Offset to) {
      if (from >= 0 && to >= 0)
        row.values[t + 1 + to] -= multiplier * await(factors + upper.begin + from);
    };
    // Going through the shorter list keeps a dense row from costing its length for every other row.
    if (theirs.count <= mine.count) {
      for (Offset i = me.rank; i < theirs.count; i += me.lanes)
        subtract(i, mine.find(theirs.columns[i]));
    } else {
      for (Offset i = me.rank; i < mine.count; i += me.lanes)
        subtract(theirs.find(mine.columns[i]), i);
    }
    if (me.rank == 0) factors[row.first + t] = multiplier;
  }

  /// Publishes the diagonal and the entries after it. Later rows wait for this, so the check comes
  /// last.
  SPARSA_SHARED void settle(const Row& row, const N* values, Teammate me) const {
    const Index diagonal = row.lower_length;
    const N pivot = values[diagonal];
    for (Offset t = diagonal + 1 + me.rank; t < row.length; t += me.lanes)
      publish(factors + row.first + t, values[t]);
    if (me.rank == 0) settle_pivot(row, pivot);
  }

  SPARSA_SHARED void settle_pivot(const Row& row, N pivot) const {
    const Index diagonal = row.lower_length;
    if (rescue != 0 && !rule.accepts(pivot, row.given[diagonal])) {
      pivot += rescue;
      publish(&events->rescued, 1);
    }
    publish(inverse_pivots + row.number, N{1} / pivot);
    factors[row.first + diagonal] = pivot;
    if (!rule.accepts(pivot, row.given[diagonal])) publish(&events->refused, 1);
  }

  /// The whole row. `sync` makes each lane's writes visible to the others.
  template <class Sync>
  SPARSA_SHARED void factor(const Row& row, Teammate me, const Sync& sync) const {
    for (Offset t = me.rank; t < row.length; t += me.lanes) row.values[t] = row.given[t];
    sync();
    for (Index t = 0; t < row.lower_length; ++t) {
      eliminate(row, t, me);
      sync();
    }
    settle(row, row.values, me);
  }

 private:
  struct Entries {
    const Index* columns;
    Index count;

    [[nodiscard]] SPARSA_SHARED Index find(Index column) const {
      Index low = 0;
      for (Index left = count; left > 1; left -= left / 2) {
        if (columns[low + left / 2] <= column) low += left / 2;
      }
      return count > 0 && columns[low] == column ? low : -1;
    }
  };
};

namespace cpu {
/// No entry is farther than `bandwidth` from the diagonal.
template <Scalar T>
void eliminate(const Elimination<T>& elimination, Index bandwidth);
}  // namespace cpu

namespace cuda {
template <Scalar T>
void eliminate(const Device& device, const Elimination<T>& elimination,
    std::span<const EliminationTask> tasks);
}

}  // namespace sparsa::detail
