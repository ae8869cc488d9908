// From one level to the next by smoothed aggregation (Vanek, Mandel and Brezina, Computing 56,
// 1996).
#pragma once

#include <vector>

#include "multigrid/tentative.hpp"
#include "product/pair_plan.hpp"

namespace sparsa::detail {

/// P = (I - omega F / D) P0 and R = P0^H (I - omega F / D), with D on the side of F that keeps each
/// a Jacobi step. So R is the adjoint of P for a Hermitian matrix, its transpose for a complex
/// symmetric one, and looks upwind where P looks downwind.
///
/// F is A or, for one mode, its strong part with the rest moved onto the diagonal: weak couplings
/// would widen every coarse stencil.
template <Scalar T>
class Coarsening {
 public:
  /// Plans the products. `refresh` gives them values.
  Coarsening(const Level<T>& fine, const Graph& strong, const Aggregates& aggregates, int modes,
      int smooths);

  void refresh(const Level<T>& fine, const Vector<T>& modes);

  [[nodiscard]] const Matrix<T>& prolongator() const {
    return steps_.empty() ? tentative_.P : steps_.back().P;
  }
  [[nodiscard]] const Matrix<T>& restriction() const {
    return steps_.empty() ? tentative_.R : steps_.back().R;
  }

  /// R A P
  [[nodiscard]] const Matrix<T>& coarse() const { return coarse_; }
  [[nodiscard]] const Vector<T>& coarse_modes() const { return tentative_.coarse_modes; }

 private:
  struct Step {
    std::unique_ptr<const PairPlan> for_p;
    std::unique_ptr<const PairPlan> for_r;
    Matrix<T> P;
    Matrix<T> R;
  };

  /// Gives up as soon as it shows that smoothing would fill the next level in, as on a network.
  bool plan(const Pattern& A, int smooths);

  Tentative<T> tentative_;
  std::shared_ptr<const Pattern> filtered_;  ///< Of F.
  std::vector<Step> steps_;
  // A P has short rows, where R A would have long ones to sort.
  std::unique_ptr<const PairPlan> a_p_;
  std::unique_ptr<const PairPlan> r_a_p_;
  Matrix<T> coarse_{nullptr};
};

}  // namespace sparsa::detail
