// A planned solve with one triangle of a matrix.
#pragma once

#include "factor/substitution.hpp"
#include "matrix/state.hpp"

namespace sparsa::detail {

/// Where in the matrix a row's strict entries end, and whether its diagonal entry is there.
struct RowEnd {
  Offset entry : 58;
  Offset padding : 4;  ///< Before its entries in a copy.
  Offset is_pivot : 2;
};

struct TriangleKind {
  Triangle side;
  DiagonalKind diagonal;
  SolveLayout layout;
  Parting parting = Parting::if_faster;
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

  /// The row at each position in the order of the solve, and the position of each row.
  [[nodiscard]] const Index* rows() const { return row_list().data(); }
  [[nodiscard]] const Index* positions() const { return positions_.data(); }

  [[nodiscard]] bool suits_several_columns() const { return order_.suits_several_columns; }
  [[nodiscard]] const std::shared_ptr<const Schedule>& schedule() const { return schedule_; }

 private:
  [[nodiscard]] const Buffer<Index>& row_list() const {
    return order_.rows.size() > 0 ? order_.rows : schedule_->rows;
  }

  std::shared_ptr<const Schedule> schedule_;
  TriangleKind kind_;
  Offset entries_ = 0;
  GpuOrder order_;
  Buffer<Index> positions_;
  Buffer<Offset> offsets_;
  Buffer<RowEnd> ends_;  ///< By position, which saves a refresh three scattered loads a row.
  Buffer<Index> columns_;
  Buffer<N> copied_values_;
  const N* values_ = nullptr;
  Buffer<N> inverse_pivots_;

  /// Solves take turns with this: on a GPU by the order of the stream, once each is queued whole.
  Buffer<N> unknowns_;
  mutable std::mutex mutex_;
};

}  // namespace sparsa::detail
