#include "solver/null_space.hpp"

#include "backend/fail.hpp"

namespace sparsa::detail {
namespace {

/// Wide enough for a matrix or basis that was written with fewer digits than it is read with.
template <Scalar T>
const double tolerance = std::cbrt(std::numeric_limits<Real<T>>::epsilon());

template <Scalar T>
Vector<T> column_of(const Vector<T>& block, Offset j) {
  const auto items = block.read(Side::device);
  return as_vector<T>(numbers(items) + j * block.rows(), {block.rows(), 1}, block.device());
}

}  // namespace

template <Scalar T>
Vector<T> orthonormal_basis(const Communicator& ranks, const Vector<T>& columns) {
  Vector<T> basis(columns.shape(), columns.device());
  copy(columns, basis);
  for (Index j = 0; j < basis.cols(); ++j) {
    Vector<T> v = column_of(basis, j);
    const double before = norm(ranks, v);
    if (!std::isfinite(before)) fail("column {} of the null space has a NaN or Inf", j);
    for (Index k = 0; k < 2 * j; ++k) {
      const Vector<T> earlier = column_of(basis, k % j);
      axpy(-dot(ranks, earlier, v), earlier, v);
    }
    const Real<T> rest = norm(ranks, v);
    if (rest <= 100 * std::numeric_limits<Real<T>>::epsilon() * before)
      fail("column {} of the null space is zero, or depends on those before it", j);
    scale(v, 1 / rest);
  }
  return basis;
}

template <Scalar T>
Index first_not_null(const Communicator& ranks, const Operator<T>& A, Op op, Offset rows,
    double matrix_norm, const Vector<T>& basis) {
  Vector<T> image(rows, basis.device());
  for (Index j = 0; j < basis.cols(); ++j) {
    const Vector<T> v = column_of(basis, j);
    apply(A, op, v, image);
    if (norm(ranks, image, Norm::infinity) >
        tolerance<T> * matrix_norm * norm(ranks, v, Norm::infinity))
      return j;
  }
  return -1;
}

SPARSA_INSTANTIATE(orthonormal_basis);
SPARSA_INSTANTIATE(first_not_null);

}  // namespace sparsa::detail
