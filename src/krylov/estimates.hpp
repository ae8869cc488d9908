// The size of an operator, from a few products with a fixed pseudo-random vector. These wait.
// Shapes are those of a rank's own part.
#pragma once

#include "krylov/operator.hpp"
#include "sparsa/communicator.hpp"

namespace sparsa::detail {

/// A lower bound on the infinity norm, from one product.
template <Scalar T>
[[nodiscard]] double estimate_infinity_norm(
    const Operator<T>& A, const Device& device, const Communicator& ranks, Shape shape);

/// A lower bound on the 2-norm, by the power method on A^H A.
template <Scalar T>
[[nodiscard]] double estimate_two_norm(
    const Operator<T>& A, const Device& device, const Communicator& ranks, Shape shape);

struct Spectrum {
  double outermost;  ///< The spectral radius, negative if the eigenvalues mostly are.
  double skew;       ///< The norm of (A - A^H) / 2, which bounds their imaginary parts.
};

/// From below, by some steps of Arnoldi. `size` is the order of magnitude of A, which keeps squares
/// in range.
template <Scalar T>
[[nodiscard]] Spectrum estimate_spectrum(const Operator<T>& A, const Device& device,
    const Communicator& ranks, Offset rows, int steps, double size);

}  // namespace sparsa::detail
