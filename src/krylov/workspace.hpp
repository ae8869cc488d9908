// The system and vectors of a solve. Kernels capture copies of its parts.
#pragma once

#include "backend/context.hpp"
#include "krylov/column.hpp"
#include "krylov/operator.hpp"
#include "sparsa/communicator.hpp"

namespace sparsa::detail {

/// A vector for each right-hand side.
template <class N>
struct Block {
  N* items;

  SPARSA_SHARED N& operator[](Cell cell) const { return items[cell.index]; }
};

/// Items from one vector to the next: an odd number of 32-item lines, so that a sweep's vectors
/// fall in different cache sets.
inline Offset spacing_for(Offset items) { return (ceil_div(items, 32) | 1) * 32; }

/// Measures a method's residual for the stopping tests.
template <Scalar T>
struct Gauge {
  const Real<T>* weights;

  /// The terms of one row, whose residual is `r`, with `dot` for the method's own use.
  SPARSA_SHARED StepSums<T> operator()(
      Cell cell, const Progress& column, Number<T> r, Wide<T> dot = {}) const {
    const double scale = column.verdict.round.weight_scale();
    return {dot, squared(r), scale != 0 ? squared(scale * weights[cell.row] * widen(r)) : 0};
  }
};

template <Scalar T>
struct Workspace {
  using Vectors = Block<Number<T>>;

  Device device;
  Communicator ranks;
  Shape shape;  ///< Of this rank's part.
  std::span<AnyColumn> columns;
  const Operator<T>* A;

  // The preconditioner is a diagonal M, which methods apply within their sweeps, or else a general
  // operator, which `precondition` applies. Whichever it is not is the identity.
  Scaling<T> M;
  const Operator<T>* general;

  Gauge<T> gauge;
  Vectors x;
  Vectors r;
  Number<T>* work;
  Offset spacing;
  int first_preconditioned;  ///< Among the work vectors.

  [[nodiscard]] Index count() const { return static_cast<Index>(columns.size()); }
  [[nodiscard]] Vectors vector(int number) const { return {work + number * spacing}; }

  /// Zeros the work vectors [begin, end).
  void clear(int begin, int end) const {
    device.context().zero(vector(begin).items, (end - begin) * spacing * sizeof(T));
  }

  /// y = op(A) u
  void multiply(Op op, Vectors u, Vectors y) const { A->apply(op, u.items, y.items, count(), {}); }

  /// y = A u, and `results` = w^H y.
  void multiply_and_dot(Vectors u, Vectors y, Vectors w, Strided<Wide<T>> results) const {
    apply_and_dot(*A, u, y, w, results);
  }

  /// op(general) u, in the method's preconditioned vector `number`; or u itself, at no cost.
  [[nodiscard]] Vectors precondition(Op op, Vectors u, int number = 0) const {
    if (general == nullptr) return u;
    const Vectors z = vector(first_preconditioned + number);
    general->apply(op, u.items, z.items, count(), {});
    return z;
  }

  /// The same into vector 0, and then `results` = w^H z, if that makes a difference.
  [[nodiscard]] Vectors precondition_and_dot(Vectors u, Vectors w, Strided<Wide<T>> results) const {
    if (general == nullptr) return u;
    apply_and_dot(*general, u, vector(first_preconditioned), w, results);
    return vector(first_preconditioned);
  }

  /// In one pass if the operator can.
  void apply_and_dot(
      const Operator<T>& map, Vectors u, Vectors y, Vectors w, Strided<Wide<T>> results) const;
};

}  // namespace sparsa::detail
