// A planned solve with one triangle of a matrix.
#pragma once

#include "factor/substitution.hpp"
#include "matrix/state.hpp"

namespace sparsa::detail {

struct TriangleKind {
  Triangle side;
  DiagonalKind diagonal;
  SolveLayout layout;
};

template <Scalar T>
class TriangularPlan final : public Derived<T> {
 public:
  using N = Number<T>;

  TriangularPlan(std::shared_ptr<const Schedule> schedule, TriangleKind kind);

  /// The plan that the matrix keeps, with its current values. It makes a schedule if given none.
  static std::shared_ptr<const TriangularPlan> of(
      MatrixState<T>& A, TriangleKind kind, const std::shared_ptr<const Schedule>& schedule = {});

  void refresh(const T* values) override;

  /// Queues the solve for `count` columns: one, or up to `substituted_together` given a
  /// `block_workspace`. x may be b if both are permuted alike.
  void solve(Permuted<const N> b, Permuted<N> x, Op op, Relaxation relaxation, int count,
      N* workspace) const;

  /// Of each row, in the order of the solve.
  [[nodiscard]] const Index* positions() const { return positions_.data(); }

 private:
  std::shared_ptr<const Schedule> schedule_;
  TriangleKind kind_;
  Offset entries_ = 0;
  Buffer<GpuTask> tasks_;
  Buffer<Index> positions_;
  Buffer<Offset> offsets_;
  Buffer<Index> columns_;
  Buffer<N> copied_values_;
  const N* values_ = nullptr;
  Buffer<N> inverse_pivots_;

  /// Solves take turns with this: on a GPU by the order of the stream, once each is queued whole.
  Buffer<N> unknowns_;
  mutable std::mutex mutex_;
};

}  // namespace sparsa::detail
