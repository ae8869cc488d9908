// Operators made of others, for left preconditioning and null spaces.
#pragma once

#include "krylov/basis.hpp"

namespace sparsa::detail {

/// A scaling by itself.
template <Scalar T>
class DiagonalOperator final : public Operator<T> {
 public:
  DiagonalOperator(Device device, Offset rows, Scaling<T> scaling)
      : device_(std::move(device)), rows_(rows), scaling_(scaling) {}

  bool apply(Op op, const Number<T>* x, Number<T>* y, Index columns,
      const FusedDot<T>& dot) const override;

 private:
  Device device_;
  Offset rows_;
  Scaling<T> scaling_;
};

/// outer inner, for blocks of up to `items` items between the two.
template <Scalar T>
class Composition final : public Operator<T> {
 public:
  Composition(
      const Operator<T>& outer, const Operator<T>& inner, const Device& device, Offset items)
      : outer_(outer), inner_(inner), between_(device, items) {}

  bool apply(Op op, const Number<T>* x, Number<T>* y, Index columns,
      const FusedDot<T>& dot) const override {
    (op == Op::plain ? inner_ : outer_).apply(op, x, between_.data(), columns, {});
    return (op == Op::plain ? outer_ : inner_).apply(op, between_.data(), y, columns, dot);
  }

  [[nodiscard]] Recording recording() const override {
    return std::min(outer_.recording(), inner_.recording());
  }

 private:
  const Operator<T>& outer_;
  const Operator<T>& inner_;
  Buffer<Number<T>> between_;
};

/// I - Q Q^H for orthonormal columns Q, on one column or on `columns`. x may be y.
template <Scalar T>
class Projector final : public Operator<T> {
 public:
  Projector(const Vector<T>& Q, const Communicator& ranks, Index columns);

  bool apply(Op op, const Number<T>* x, Number<T>* y, Index columns,
      const FusedDot<T>& dot) const override;

 private:
  Device device_;
  Offset rows_;
  VectorList<const Number<T>> vectors_;
  Basis<T> block_;
  Basis<T> single_;
};

}  // namespace sparsa::detail
