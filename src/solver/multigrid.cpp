#include "solver/multigrid.hpp"

#include <fmt/core.h>

#include "multigrid/cycle.hpp"

namespace sparsa::detail {
namespace {

/// A rounded cycle is not quite linear. Methods that update x and r from the vectors that it gave
/// them lose little by that, up to this condition number; GMRES does so in its flexible form. So
/// does BiCGStab, but its recurrence fails. At 1e8, GMRES took over twice the steps and CG no more.
double borne_condition(const Options& options) {
  using enum Method;
  const Method method = options.method;
  if (options.multigrid.precision == CyclePrecision::full || options.side == PcSide::left) return 0;
  if (method == gmres || method == fgmres) return 1e6;
  return method == cg || method == chebyshev || method == richardson ? 1e9 : 0;
}

template <Scalar T>
class Multigrid final : public Preconditioning<T>, public Operator<T> {
 public:
  Multigrid(const Matrix<T>& A, Op op, const Vector<T>* modes, const Options& options)
      : matrix_(A.state()),
        system_(op),
        modes_(modes),
        block_(options.block_size),
        max_iterations_(options.max_iterations),
        options_(options.multigrid),
        borne_(std::same_as<T, Single<T>> ? 0 : borne_condition(options)) {}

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

  bool reconsider(const Outcome& outcome) override {
    if (!is_refreshed_) steps_when_new_ = outcome.iterations;
    is_outdated_ |= outcome.iterations > 2 * steps_when_new_ + 4;
    const Reason reason = outcome.reason;
    // A limit of a few steps is meant to be reached.
    if (outcome.converged() || reason == Reason::diverged_user ||
        (reason == Reason::diverged_its && outcome.iterations < 30) ||
        std::isnan(outcome.relative_residual)) {
      return false;
    }
    is_outdated_ = is_refreshed_;
    if (is_refreshed_) return true;
    // The default solver's budget is for moving on to something stronger.
    const bool was_cut = reason == Reason::diverged_its && outcome.iterations < max_iterations_;
    if (was_cut || !is_rounded()) return false;
    borne_ = 0;
    return true;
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
    is_refreshed_ = hierarchy_ && (hierarchy_->inverse || !hierarchy_->coarsenings.empty()) &&
                    !std::exchange(is_outdated_, false) && options_.reuse_aggregates;
    if (is_refreshed_) {
      hierarchy_->refresh();
    } else {
      cycle_.reset();
      hierarchy_.emplace(matrix_, modes_, block_, options_);
    }
    const Precision precision =
        hierarchy_->suits_single(borne_) ? Precision::single : Precision::full;
    if (std::exchange(precision_, precision) != precision) cycle_.reset();
    if (!cycle_) cycle_ = make_cycle(*hierarchy_, options_, precision);
    cycle_->refresh();
  }

  Matrix<T> matrix_;
  Op system_;
  const Vector<T>* modes_;
  int block_;
  int max_iterations_;
  MultigridOptions options_;
  double borne_;
  Precision precision_ = Precision::full;
  bool is_refreshed_ = false;  ///< The aggregates are those of earlier values.
  bool is_outdated_ = false;   ///< And have done badly, so the next values get their own.
  int steps_when_new_ = 0;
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
