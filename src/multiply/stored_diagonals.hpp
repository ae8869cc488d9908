// The diagonals of a layout as they are stored, and how each differs from its mirror image.
#pragma once

#include "backend/number.hpp"
#include "matrix/pattern.hpp"

namespace sparsa::detail {

inline constexpr int differs = 1;
inline constexpr int differs_from_conjugate = 2;

template <class N>
SPARSA_SHARED int mismatch_of(const N& mine, const N& twin) {
  return (mine == twin ? 0 : differs) | (mine == conj(twin) ? 0 : differs_from_conjugate);
}

struct StoredDiagonals {
  const Index* distances;
  Index count;
  Offset stride;

  /// The diagonal above the main one that mirrors `lower`, or -1.
  [[nodiscard]] SPARSA_SHARED Offset mirror_of(Offset lower) const {
    const Offset upper = lower_bound(distances, lower + 1, count, -distances[lower]);
    return upper < count && distances[upper] == -distances[lower] ? upper : -1;
  }

  /// Its place when ordered by distance from the main diagonal, upper before lower.
  [[nodiscard]] SPARSA_SHARED Offset rank_of(Offset d) const {
    const Index reach = std::abs(distances[d]);
    if (distances[d] < 0) return lower_bound(distances, 0, count, Offset{reach} + 1) - d - 1;
    return d - lower_bound(distances, 0, d, 1 - reach);
  }
};

}  // namespace sparsa::detail
