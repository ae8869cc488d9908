#pragma once

#include "backend/number.hpp"
#include "matrix/transpose.hpp"

namespace sparsa::detail {

/// The entries of op(A) as kernels see them, until its values are next written.
template <Scalar T>
[[nodiscard]] CsrView<Number<T>> entries_of(const Matrix<T>& A, Op op = Op::plain) {
  MatrixState<T>& source = oriented(*A.state(), op);
  const Access<const T> values(source.values, Side::device, Intent::read);
  return {source.pattern->view(), numbers(values)};
}

}  // namespace sparsa::detail
