// The arithmetic of one row of a triangular solve, which both back ends run.
#pragma once

#include <array>

#include "factor/gpu_order.hpp"
#include "factor/ready.hpp"

namespace sparsa::detail {

/// A vector, or a permutation of one.
template <class N>
struct Permuted {
  N* items;
  const Index* order = nullptr;

  SPARSA_SHARED N& operator[](Index i) const { return items[order != nullptr ? order[i] : i]; }
};

/// Solves (D / omega + T) x = b for the strict triangle T. The second half of symmetric SOR has
/// (2 - omega) / omega D b on the right.
struct Relaxation {
  double omega = 1;
  bool is_second_half = false;

  bool operator==(const Relaxation&) const = default;
};

/// The right-hand sides that share one pass over a triangle.
inline constexpr int substituted_together = 8;

/// The unknowns of that many, and a flag for each row, in whole cache lines.
inline Offset block_workspace(Offset rows) {
  return (substituted_together + 1) * ceil_div(rows, 16) * 16;
}

template <Scalar T>
struct Substitution {
  using N = Number<T>;

  /// A row's strict entries are values[k step], and multiply the unknowns that columns[k step]
  /// name.
  struct Row {
    const Index* columns;
    const N* values;
    Index length;
    int step;
  };

  /// The row's unknown is `start - weight * sum`.
  struct Equation {
    N start;
    N weight;
    N* result;
  };

  ScheduleView schedule;

  // Either a copy of the rows in order of position, with positions for columns; or for `csr`, the
  // matrix's own arrays and the position of each row.
  SolveLayout layout;
  const Offset* offsets;
  const Index* columns;
  const N* values;
  const Index* positions;

  const N* inverse_pivots;  ///< By position. Null for a unit diagonal.
  N* unknowns;              ///< Workspace: by position, and pending at the start.

  Permuted<const N> b;
  Permuted<N> x;
  bool conjugated;  ///< Solves with the conjugate of the triangle, by conjugating b and x.
  Relaxation relaxation;

  int count;  ///< The columns of b and x. With several, `unknowns` has the size of a block's
              ///< workspace.

  template <SolveLayout Layout>
  [[nodiscard]] SPARSA_SHARED Row row(Index position) const {
    if (Layout != SolveLayout::csr) {
      const Offset first = offsets[position];
      return {
          columns + first, values + first, static_cast<Index>(offsets[position + 1] - first), 1};
    }
    const TriangleView& triangle = schedule.triangle;
    const Index row = schedule.rows[position];
    const Offset first = triangle.lengths[row] > 0 ? triangle.entry(row, 0) : 0;
    return {columns + first, values + first, triangle.lengths[row], triangle.direction()};
  }

  template <SolveLayout Layout>
  [[nodiscard]] SPARSA_SHARED Index position_of(Index column) const {
    return Layout == SolveLayout::csr ? positions[column] : column;
  }

  [[nodiscard]] SPARSA_SHARED N oriented(N item) const { return conjugated ? conj(item) : item; }

  /// What multiplies the row's item of b, and its sum.
  [[nodiscard]] SPARSA_SHARED std::array<N, 2> weights(Index position) const {
    if (inverse_pivots == nullptr) return {1, 1};
    const auto omega = static_cast<Real<T>>(relaxation.omega);
    N weight = omega * inverse_pivots[position];
    return {relaxation.is_second_half ? N{2 - omega} : weight, weight};
  }

  /// All that does not depend on other rows, so that it can be loaded before they are ready.
  [[nodiscard]] SPARSA_SHARED Equation equation(Index position, Index row) const {
    N given = oriented(b[row]);
    if (inverse_pivots == nullptr) return {given, 1, &x[row]};
    std::array<N, 2> by = weights(position);
    return {by[0] * given, by[1], &x[row]};
  }

  /// The solve for one column of a block, in a part of `unknowns` of its own.
  [[nodiscard]] SPARSA_SHARED Substitution column(int j) const {
    const Offset first = Offset{j} * schedule.triangle.A.rows;
    Substitution one = *this;
    one.unknowns += first;
    one.b.items += first;
    one.x.items += first;
    return one;
  }

  SPARSA_SHARED void store(Index position, N* result, N unknown) const {
    publish(unknowns + position, unknown);
    *result = oriented(unknown);
  }
};

namespace cpu {
template <Scalar T>
void substitute(const Substitution<T>& substitution);
}

namespace cuda {
template <Scalar T>
void substitute(const Device& device, const Substitution<T>& substitution, const GpuOrder& order);
}

}  // namespace sparsa::detail
