#include "krylov/compositions.hpp"

#include "backend/patterns.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
const Number<T>* address_of(const Vector<T>& Q) {
  const auto items = Q.read(Side::device);
  return numbers(items);
}

}  // namespace

template <Scalar T>
bool DiagonalOperator<T>::apply(
    Op op, const Number<T>* x, Number<T>* y, Index columns, const FusedDot<T>& /*dot*/) const {
  const Scaling<T> M = scaling_;
  for (Offset first = 0; first < rows_ * columns; first += rows_) {
    sweep(device_, rows_, SPARSA_KERNEL((Offset row), {
      const Number<T> m = M[Cell{row, row}];
      y[first + row] = (op == Op::plain ? m : conj(m)) * x[first + row];
    }));
  }
  return false;
}

template <Scalar T>
Projector<T>::Projector(const Vector<T>& Q, const Communicator& ranks, Index columns)
    : device_(Q.device()),
      rows_(Q.rows()),
      vectors_{address_of(Q), rows_, 0},
      block_(device_, ranks, {rows_, columns}, Q.cols()),
      single_(device_, ranks, {rows_, 1}, Q.cols()) {}

template <Scalar T>
bool Projector<T>::apply(
    Op /*op*/, const Number<T>* x, Number<T>* y, Index columns, const FusedDot<T>& /*dot*/) const {
  device_.context().copy(y, x, rows_ * columns * sizeof(T));
  (columns == 1 ? single_ : block_).orthogonalise(vectors_, y);
  return false;
}

SPARSA_INSTANTIATE_CLASS(DiagonalOperator);
SPARSA_INSTANTIATE_CLASS(Projector);

}  // namespace sparsa::detail
