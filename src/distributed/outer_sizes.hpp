// Measures of the part of op(A) outside the diagonal blocks, one for each of a rank's rows.
#pragma once

#include "distributed/state.hpp"

namespace sparsa::detail {

/// The sums of |a(i,j)| |x[j]|, or of |a(i,j)| if x is null.
template <Scalar T>
[[nodiscard]] Buffer<Number<T>> outer_sums(const Distributed<T>& A, Op op, const Number<T>* x);

/// The 2-norms.
template <Scalar T>
[[nodiscard]] Buffer<Number<T>> outer_norms(const Distributed<T>& A, Op op);

/// Whether that part of a square matrix and its adjoint map a pseudo-random vector to the same, to
/// within `tolerance` over each row's weight. A rank answers for its own rows.
template <Scalar T>
[[nodiscard]] bool is_outer_hermitian(
    const Distributed<T>& A, const Real<T>* weights, double tolerance);

}  // namespace sparsa::detail
