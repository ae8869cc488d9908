// The size of an operator, from a few products with a fixed pseudo-random vector. These wait.
#pragma once

#include "krylov/operator.hpp"

namespace sparsa::detail {

/// A lower bound on the infinity norm, from one product.
template <Scalar T>
[[nodiscard]] double estimate_infinity_norm(
    const Operator<T>& A, const Device& device, Shape shape);

/// A lower bound on the 2-norm, by the power method on A^H A.
template <Scalar T>
[[nodiscard]] double estimate_two_norm(const Operator<T>& A, const Device& device, Shape shape);

/// The spectral radius after some steps of Arnoldi, negative if the eigenvalues mostly are.
/// `size` is its order of magnitude, which keeps squares in range.
template <Scalar T>
[[nodiscard]] double outermost_eigenvalue(
    const Operator<T>& A, const Device& device, Offset rows, int steps, double size);

}  // namespace sparsa::detail
