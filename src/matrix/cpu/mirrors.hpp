// Pairing the entries of a square pattern with their mirror images, on the CPU.
#pragma once

#include <atomic>
#include <optional>

#include "backend/cpu/parallel.hpp"
#include "matrix/pattern.hpp"

namespace sparsa::detail {

/// An entry, and the one in the mirror position or -1. A diagonal entry is its own twin.
struct MirrorPair {
  Index row;
  Index column;
  Offset entry;
  Offset twin;
  Offset band = 0;  ///< On the CPU, below the number of threads. A band's pairs come one by one.
};

namespace cpu {

/// Visits the entries on and below the diagonal in rows [first, last). Later rows meet a row's
/// upper entries in their order, so a count of those left replaces a search. Returns the twins
/// found less the upper entries passed, or nothing once a visit fails.
template <class Visit>
std::optional<Offset> visit_lower_pairs(
    const PatternView A, Offset band, Index first, Index last, Index* cursors, const Visit visit) {
  Offset balance = 0;
  for (Index row = first; row < last; ++row) {
    const Offset end = A.offsets[row + 1];
    Offset entry = A.offsets[row];
    for (; entry < end && A.columns[entry] < row; ++entry) {
      const Index column = A.columns[entry];
      Offset twin = -1;
      if (column < first) {
        twin = A.find(column, row);
      } else {
        const Offset stop = A.offsets[column + 1];
        Offset next = stop - cursors[column];
        while (next < stop && A.columns[next] < row) ++next;
        if (next < stop && A.columns[next] == row) twin = next++;
        cursors[column] = static_cast<Index>(stop - next);
      }
      balance += twin >= 0 ? 1 : 0;
      if (!visit(MirrorPair{row, column, entry, twin, band})) return {};
    }
    if (entry < end && A.columns[entry] == row) {
      if (!visit(MirrorPair{row, row, entry, entry, band})) return {};
      ++entry;
    }
    cursors[row] = static_cast<Index>(end - entry);
    balance -= end - entry;
  }
  return balance;
}

/// Whether visit(pair) holds for each pair, in one of its two orders, and each entry that has no
/// twin. Threads call it at once, and each stops at its first failure.
template <class Visit>
[[nodiscard]] bool all_mirror_pairs(const PatternView& A, const Visit& visit) {
  const Buffer<Index> cursors(Device::cpu(), A.rows);
  const Offset height = std::max<Offset>(ceil_div(A.rows, omp_get_max_threads()), 1);
  std::atomic<Offset> balance = 0;
  std::atomic<bool> holds = true;
  for_each_chunk(A.rows, height, A.nnz, [&](Offset band, Offset first, Offset last) {
    const auto part = visit_lower_pairs(
        A, band, static_cast<Index>(first), static_cast<Index>(last), cursors.data(), visit);
    balance += part.value_or(0);
    if (!part) holds = false;
  });
  if (!holds || balance == 0) return holds;

  for_each_chunk(A.rows, height, A.nnz, [&](Offset band, Offset first, Offset last) {
    for (auto row = static_cast<Index>(first); row < last && holds; ++row) {
      for (Offset entry = A.offsets[row]; entry < A.offsets[row + 1]; ++entry) {
        const Index column = A.columns[entry];
        if (column > row && A.find(column, row) < 0 &&
            !visit(MirrorPair{row, column, entry, -1, band}))
          holds = false;
      }
    }
  });
  return holds;
}

}  // namespace cpu
}  // namespace sparsa::detail
