#include "solver/multigrid.hpp"

#include <fmt/core.h>

#include "multigrid/cycle.hpp"

namespace sparsa::detail {
namespace {

/// A rounded cycle is not quite linear. These methods update x and r from the vectors that it gave
/// them, and so lose nothing by that; GMRES does so in its flexible form.
bool bears_rounding(const Options& options) {
  using enum Method;
  const Method method = options.method;
  return options.multigrid.precision == CyclePrecision::automatic && options.side != PcSide::left &&
         (method == cg || method == bcgs || method == gmres || method == fgmres ||
             method == chebyshev || method == richardson);
}

template <Scalar T>
class Multigrid final : public Preconditioning<T>, public Operator<T> {
 public:
  Multigrid(const Matrix<T>& A, Op op, const Vector<T>* modes, const Options& options)
      : matrix_(A.state()),
        system_(op),
        modes_(modes),
        block_(options.block_size),
        options_(options.multigrid),
        may_round_(bears_rounding(options) && !std::same_as<T, Single<T>>) {}

  bool set_up(const Occasion& occasion) override {
    // The smoothers' coefficients are arguments of the kernels that a loop has recorded.
    bool has_moved = occasion.has_new_values;
    if (occasion.has_new_values) follow_values();
    has_moved |= cycle_->prepare(of_matrix(Op::plain), occasion.columns);
    if (occasion.needs_adjoint)
      has_moved |= cycle_->prepare(of_matrix(Op::adjoint), occasion.columns);
    return has_moved;
  }

  bool apply(Op op, const Number<T>* x, Number<T>* y, Index columns,
      const FusedDot<T>& dot) const override {
    return cycle_->apply(of_matrix(op), x, y, columns, dot);
  }

  [[nodiscard]] const Operator<T>* general() const override { return this; }
  [[nodiscard]] bool is_rounded() const override { return precision_ == Precision::single; }

  [[nodiscard]] std::string description() const override {
    return fmt::format("    V-cycle in {} precision, {} steps of {} before and after\n{}",
        is_rounded() || std::same_as<T, Single<T>> ? "single" : "double", options_.smoother_steps,
        options_.smoother == Smoother::chebyshev ? "Chebyshev" : "l1-Jacobi",
        hierarchy_ ? hierarchy_->description() : "");
  }

 private:
  [[nodiscard]] Op of_matrix(Op op) const { return op == system_ ? Op::plain : Op::adjoint; }

  void follow_values() {
    // Values that did not coarsen, such as a first identity, say nothing of the next ones.
    if (hierarchy_ && (hierarchy_->inverse || !hierarchy_->coarsenings.empty())) {
      hierarchy_->refresh();
    } else {
      cycle_.reset();
      hierarchy_.emplace(matrix_, modes_, block_, options_);
    }
    const Precision precision =
        may_round_ && hierarchy_->suits_single() ? Precision::single : Precision::full;
    if (std::exchange(precision_, precision) != precision) cycle_.reset();
    if (!cycle_) cycle_ = make_cycle(*hierarchy_, options_, precision);
    cycle_->refresh();
  }

  Matrix<T> matrix_;
  Op system_;
  const Vector<T>* modes_;
  int block_;
  MultigridOptions options_;
  bool may_round_;
  Precision precision_ = Precision::full;
  std::optional<Hierarchy<T>> hierarchy_;
  std::unique_ptr<Cycle<T>> cycle_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<Preconditioning<T>> multigrid_preconditioning(
    const Matrix<T>& A, Op op, const Vector<T>* modes, const Options& options) {
  return std::make_unique<Multigrid<T>>(A, op, modes, options);
}

SPARSA_INSTANTIATE(multigrid_preconditioning);

}  // namespace sparsa::detail
