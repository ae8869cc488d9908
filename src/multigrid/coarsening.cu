#include "multigrid/coarsening.hpp"

#include "backend/patterns.hpp"
#include "multigrid/workspace.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
Sparse<T> operand(const Matrix<T>& A) {
  return {pattern_of(A), A.read_values(Side::device).data()};
}

/// Each row of P is a row of terms for every entry in that column of A, which is usually as long as
/// that row of A.
double terms_per_entry(const Pattern& fine, const Pattern& prolongator) {
  const PatternView A = fine.view();
  const PatternView P = prolongator.view();
  return reduce(fine.device(), P.rows, SPARSA_KERNEL((Offset row), {
    return static_cast<double>(A.length(row) * P.length(row)) / static_cast<double>(A.nnz);
  }));
}

/// What keeps F mode equal to A mode: real, so that F is as symmetric as A.
template <Scalar T>
Buffer<Real<T>> lump_weak_entries(const Matrix<T>& matrix, PatternView F, const Vector<T>& modes) {
  const CsrView<Number<T>> A = entries_of(matrix);
  Buffer<Real<T>> lumps(matrix.device(), F.nnz < A.nnz ? A.rows : 0);
  if (lumps.size() == 0) return lumps;
  const auto access = modes.read(Side::device);
  const Number<T>* mode = numbers(access);
  Real<T>* lump = lumps.data();
  const auto terms = SPARSA_KERNEL((Index row, Offset entry), {
    const Index column = A.columns[entry];
    const bool is_weak = F.length(row) < A.length(row) && F.find(row, column) < 0;
    return is_weak ? widen(A.values[entry]) * widen(mode[column]) : Wide<T>{};
  });
  reduce_segments(matrix.device(), A.by_rows(), terms, SPARSA_KERNEL((Index row, Wide<T> sum), {
    lump[row] = static_cast<Real<T>>(mode[row] != Number<T>{} ? real(sum / widen(mode[row])) : 0);
  }));
  return lumps;
}

/// The values of I - omega F / D, with D to the left of F and to the right.
template <Scalar T>
std::array<Buffer<T>, 2> jacobi_steps(
    const Level<T>& level, PatternView F, const Vector<T>& modes) {
  using N = Number<T>;
  const Device& device = level.A.device();
  const CsrView<N> A = entries_of(level.A);
  const Buffer<Real<T>> lumps = lump_weak_entries(level.A, F, modes);
  std::array<Buffer<T>, 2> steps{Buffer<T>(device, F.nnz), Buffer<T>(device, F.nnz)};
  const Real<T>* lump = lumps.data();
  const N* left = level.left.data();
  const N* right = level.right.data();
  N* by_row = numbers(steps[0]);
  N* by_column = numbers(steps[1]);
  // The paper's 4 / 3 took a step more on four of ten model problems, and fewer on none.
  const auto omega =
      static_cast<Real<T>>(level.spectrum.between(1.6 / level.spectrum.radius, 4.0 / 3));
  for_each_item(device, F.by_rows(), SPARSA_KERNEL((Index row, Offset entry), {
    const Index column = F.columns[entry];
    const bool is_whole = F.length(row) == A.length(row);
    N f = A.values[is_whole ? A.offsets[row] + entry - F.offsets[row] : A.find(row, column)];
    if (lump != nullptr && column == row) f += lump[row];
    const N identity = column == row ? 1 : 0;
    by_row[entry] = identity - omega * (left[row] * right[row] * f);
    by_column[entry] = identity - omega * (left[column] * right[column] * f);
  }));
  return steps;
}

}  // namespace

template <Scalar T>
Coarsening<T>::Coarsening(
    const Level<T>& fine, const Graph& strong, const Aggregates& aggregates, int modes, int smooths)
    : tentative_(aggregates, static_cast<int>(fine.A.rows() / aggregates.of_node.size()), modes) {
  const std::shared_ptr<const Pattern>& A = fine.A.state()->pattern;
  const bool is_scalar = modes == 1 && strong.pattern->shape() == A->shape();
  filtered_ = is_scalar ? strong.pattern : A;
  if (!plan(*A, smooths)) plan(*A, 0);
  coarse_ = unset_matrix<T>(r_a_p_->pattern());
}

template <Scalar T>
bool Coarsening<T>::plan(const Pattern& A, int smooths) {
  const auto pattern = [](const Matrix<T>& matrix) -> const Pattern& {
    return *matrix.state()->pattern;
  };
  // On meshes, a row of P has under 10 entries a mode, and neither product twice the entries of A.
  const double most_terms = 24.0 * coarse_modes().cols() * smooths * smooths;
  const auto fills_in = [&](const PairPlan& product) {
    return smooths > 0 && product.pattern()->nnz() > (2 + smooths * smooths) * A.nnz();
  };
  steps_.clear();
  Budget budget = budget_for<T>(A);
  for (int step = 0; step < smooths; ++step) {
    auto for_p = PairPlan::of_result(*filtered_, pattern(prolongator()), budget);
    if (terms_per_entry(A, *for_p->pattern()) > most_terms) return false;
    auto for_r = PairPlan::of_result(pattern(restriction()), *filtered_, budget);
    Matrix<T> P = unset_matrix<T>(for_p->pattern());
    Matrix<T> R = unset_matrix<T>(for_r->pattern());
    steps_.push_back({std::move(for_p), std::move(for_r), std::move(P), std::move(R)});
  }
  a_p_ = PairPlan::of_result(A, pattern(prolongator()), budget);
  if (fills_in(*a_p_)) return false;
  r_a_p_ = PairPlan::of_result(pattern(restriction()), *a_p_->pattern(), budget);
  return !fills_in(*r_a_p_);
}

template <Scalar T>
void Coarsening<T>::refresh(const Level<T>& fine, const Vector<T>& modes) {
  tentative_.refresh(fine, modes);
  Sparse<T> P = operand(tentative_.P);
  Sparse<T> R = operand(tentative_.R);
  if (!steps_.empty()) {
    const PatternView F = filtered_->view();
    const auto [by_row, by_column] = jacobi_steps(fine, F, modes);
    for (Step& step : steps_) {
      step.for_p->multiply({F, by_row.data()}, P, step.P.write_values(Side::device).data());
      step.for_r->multiply(R, {F, by_column.data()}, step.R.write_values(Side::device).data());
      P = operand(step.P);
      R = operand(step.R);
    }
  }
  const Buffer<T> AP(coarse_.device(), a_p_->pattern()->nnz());
  a_p_->multiply(operand(fine.A), P, AP.data());
  r_a_p_->multiply(
      R, {a_p_->pattern()->view(), AP.data()}, coarse_.write_values(Side::device).data());
}

SPARSA_INSTANTIATE_CLASS(Coarsening);

}  // namespace sparsa::detail
