// A V-cycle on scaled matrices, in which every step is one multiply with its epilogue.
#pragma once

#include <array>
#include <vector>

#include "multigrid/level.hpp"
#include "multiply/plan.hpp"
#include "sparsa/options.hpp"

namespace sparsa::detail {

/// The steps x += damping (b - A x) whose product is the smoother's polynomial.
[[nodiscard]] std::vector<double> dampings_for(
    const MultigridOptions& options, Eigenvalues spectrum);

template <Scalar L>
class VCycle {
 public:
  using N = Number<L>;

  struct Stage {
    Matrix<L> A;  ///< Or its inverse, if there are no dampings.
    std::vector<double> dampings{};
    Matrix<L> P{nullptr};  ///< The last stage has neither.
    Matrix<L> R{nullptr};
  };

  /// Plans the stages with their current values. Returns whether it now uses other memory.
  bool prepare(Op op, Index columns);

  /// Where b goes.
  [[nodiscard]] N* input() const { return vectors_.front().data(); }

  /// Queues a cycle, or its adjoint, from a guess of zero. Returns where x will be.
  [[nodiscard]] const N* run(Op op, Index columns) const { return visit(0, op, columns); }

  std::vector<Stage> stages;

 private:
  struct Plans {
    std::shared_ptr<const Plan<L>> A;
    std::shared_ptr<const Plan<L>> down;
    std::shared_ptr<const Plan<L>> up;
  };

  [[nodiscard]] const N* visit(std::size_t stage, Op op, Index columns) const;

  std::array<std::vector<Plans>, 2> plans_;  ///< Plain and adjoint.
  std::vector<Buffer<N>> vectors_;           ///< Three for each stage.
  Index columns_ = 0;
};

}  // namespace sparsa::detail
