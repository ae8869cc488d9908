// The levels of a matrix, in its own precision.
#pragma once

#include <deque>

#include "multigrid/coarsening.hpp"
#include "multigrid/dense_inverse.hpp"
#include "sparsa/options.hpp"

namespace sparsa::detail {

template <Scalar T>
struct Hierarchy {
  /// Without `modes`, the near-null space is a constant for each of a node's `block` unknowns.
  Hierarchy(const Matrix<T>& A, const Vector<T>* modes, int block, const MultigridOptions& options);

  /// Follows the values of A, with the same aggregates and patterns.
  void refresh();

  /// Whether a cycle in single precision converges as one in double does, for a method that bears
  /// rounding up to this condition number.
  [[nodiscard]] bool suits_single(double most_condition) const;

  /// The levels and the operator complexity, a line each.
  [[nodiscard]] std::string description() const;

  std::deque<Level<T>> levels;
  std::deque<Coarsening<T>> coarsenings;   ///< From each level but the last.
  std::optional<DenseInverse<T>> inverse;  ///< Without it, the last level is only smoothed.

 private:
  [[nodiscard]] const Vector<T>& modes_on(std::size_t level) const {
    return level == 0 ? modes_ : coarsenings[level - 1].coarse_modes();
  }

  /// Adds a level, unless that would leave no unknowns or nearly all.
  bool coarsen(int block, const MultigridOptions& options);
  void refresh_last();

  Vector<T> modes_;
};

}  // namespace sparsa::detail
