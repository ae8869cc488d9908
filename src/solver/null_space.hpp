// What a singular matrix and its adjoint map to zero.
#pragma once

#include "krylov/operator.hpp"
#include "sparsa/distributed.hpp"

namespace sparsa::detail {

/// Orthonormal columns with the same span. Refuses ones that are dependent or not finite.
template <Scalar T>
[[nodiscard]] Vector<T> orthonormal_basis(const Communicator& ranks, const Vector<T>& columns);

/// The first of the orthonormal columns that op(A) does not map to nearly zero, or -1. `rows` are
/// this rank's of op(A).
template <Scalar T>
[[nodiscard]] Index first_not_null(const Communicator& ranks, const Operator<T>& A, Op op,
    Offset rows, double matrix_norm, const Vector<T>& basis);

}  // namespace sparsa::detail
