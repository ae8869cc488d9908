#include "multigrid/v_cycle.hpp"

#include <numbers>

namespace sparsa::detail {

std::vector<double> dampings_for(const MultigridOptions& options, Eigenvalues spectrum) {
  const int steps = options.smoother_steps;
  std::vector<double> dampings(steps, options.richardson_scale);
  if (options.smoother == Smoother::richardson) return dampings;
  const double high = std::min(1.1 * spectrum.radius, 1.0);
  const double low = 0.15 * high;  // 0.1 and 0.25 each took a step more on some model problems.
  // Chebyshev's roots for an ellipse lie between its foci, which for a disc are at its centre.
  const double centre = spectrum.between((high + low) / 2, 0.75);
  const double focus = (high - low) / 2 * std::sqrt(1 - spectrum.roundness * spectrum.roundness);
  for (int step = 0; step < steps; ++step) {
    // Roots from both ends in turn, so that no partial product grows large.
    const int k = step % 2 == 0 ? step / 2 : steps - 1 - step / 2;
    dampings[step] = 1 / (centre + focus * std::cos(std::numbers::pi * (k + 0.5) / steps));
  }
  return dampings;
}

template <Scalar L>
bool VCycle<L>::prepare(Op op, Index columns) {
  const auto plan = [&](const Matrix<L>& A) {
    return A.state() ? Plan<L>::of(*A.state(), op) : nullptr;
  };
  const bool is_plain = op == Op::plain;
  std::vector<Plans>& plans = plans_[is_plain ? 0 : 1];
  const bool is_new = plans.empty() || columns > columns_;
  plans.clear();
  for (const Stage& stage : stages) {
    plans.push_back(
        {plan(stage.A), plan(is_plain ? stage.R : stage.P), plan(is_plain ? stage.P : stage.R)});
  }
  if (columns <= columns_) return is_new;
  columns_ = 0;
  vectors_.clear();
  for (const Stage& stage : stages) {
    for (int k = 0; k < 3; ++k)
      vectors_.emplace_back(stage.A.device(), Offset{stage.A.rows()} * columns);
  }
  columns_ = columns;
  return true;
}

template <Scalar L>
const Number<L>* VCycle<L>::visit(std::size_t stage, Op op, Index columns) const {
  const auto multiply = [&](const std::shared_ptr<const Plan<L>>& A, const Operands<L>& operands) {
    A->apply({operands, columns, {1, A->csr().cols}, {1, A->csr().rows}});
  };
  const auto factor = [](double value) -> N { return static_cast<Real<L>>(value); };
  const Plans& plans = plans_[op == Op::plain ? 0 : 1][stage];
  const std::span<const double> dampings = stages[stage].dampings;
  const N* b = vectors_[3 * stage].data();
  N* x = vectors_[3 * stage + 1].data();
  N* spare = vectors_[3 * stage + 2].data();
  const auto smooth = [&](std::span<const double> steps) {
    for (const double damping : steps) {
      multiply(plans.A, {x, spare, factor(-damping), factor(damping), b, {}, {}, true});
      std::swap(x, spare);
    }
  };
  if (dampings.empty()) {
    multiply(plans.A, {.x = b, .z = x});
    return x;
  }

  // From zero, two steps take one multiply.
  const double second = dampings.size() > 1 ? dampings[1] : 0;
  multiply(plans.A, {b, x, factor(-dampings[0] * second), factor(dampings[0] + second), b});
  smooth(dampings.subspan(std::min<std::size_t>(dampings.size(), 2)));
  if (plans.down) {
    multiply(plans.A, {.x = x, .z = spare, .alpha = -1, .beta = 1, .y = b});
    multiply(plans.down, {.x = spare, .z = vectors_[3 * stage + 3].data()});
    multiply(plans.up, {.x = visit(stage + 1, op, columns), .z = x, .beta = 1, .y = x});
  }
  smooth(dampings);
  return x;
}

SPARSA_INSTANTIATE_CLASS(VCycle);

}  // namespace sparsa::detail
