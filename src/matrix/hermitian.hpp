#pragma once

#include <limits>

#include "sparsa/matrix_ops.hpp"

namespace sparsa::detail {

/// Assembly in another order leaves a Hermitian matrix this far from being so.
template <Scalar T>
inline constexpr double hermitian_tolerance = 64 * std::numeric_limits<Real<T>>::epsilon();

template <Scalar T>
[[nodiscard]] bool is_nearly_hermitian(const Matrix<T>& A) {
  return is_hermitian(A, hermitian_tolerance<T>);
}

}  // namespace sparsa::detail
