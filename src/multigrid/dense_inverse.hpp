// The solve on the coarsest level, as one more multiply.
#pragma once

#include "multigrid/level.hpp"

namespace sparsa::detail {

/// The most rows that are inverted: the work grows with their cube.
[[nodiscard]] inline int largest_inverted(const Device& device) {
  return device.is_cuda() ? 500 : 200;
}

/// Of a level's scaled matrix. If that is singular, the inverse of its largest regular part, with
/// zeros elsewhere.
template <Scalar T>
struct DenseInverse {
  explicit DenseInverse(const Level<T>& level);

  void refresh(const Level<T>& level);

  Matrix<T> matrix;
  double smallest_pivot = 1;
};

}  // namespace sparsa::detail
