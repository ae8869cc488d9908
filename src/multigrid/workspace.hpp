#pragma once

#include "matrix/pattern.hpp"
#include "product/budget.hpp"

namespace sparsa::detail {

/// What a product on a level may keep for its numeric phase: on a 3-D mesh, enough for the slot of
/// every term.
template <Scalar T>
[[nodiscard]] Budget budget_for(const Pattern& level) {
  constexpr Offset times_the_matrix = 6;
  Budget budget(sizeof(T));
  budget.allow(
      times_the_matrix * (level.nnz() * budget.entry_size() + offset_bytes(level.shape().rows)));
  return budget;
}

}  // namespace sparsa::detail
