// The numbers that a solve needs for each row of its matrix.
#pragma once

#include "backend/number.hpp"
#include "matrix/pattern.hpp"

namespace sparsa::detail {

template <Scalar T>
struct Distributed;

/// A rank's rows of op(A). Functions that take them are called by every rank.
template <Scalar T>
struct OwnEntries {
  const CsrView<Number<T>>* inner;  ///< Those in its own columns, under op already.
  const Distributed<T>* whole;      ///< Null in one process.
  Op op;
};

enum class DiagonalPart : std::uint8_t { value, conjugate, magnitude };

/// Jacobi's preconditioner: one over the diagonal, or 1 where that is zero or absent, as in PETSc.
template <Scalar T>
void invert_diagonal(const CsrView<Number<T>>& A, DiagonalPart part, Buffer<Number<T>>& inverse);

/// One over each row's 2-norm, or 1 for a row of zeros.
template <Scalar T>
void invert_row_norms(const OwnEntries<T>& A, Buffer<Number<T>>& inverse);

/// One over each row's absolute sum, or 0 for a row of zeros. Returns the largest sum, |A|_inf.
template <Scalar T>
[[nodiscard]] double weigh_rows(const OwnEntries<T>& A, Buffer<Real<T>>& weights);

/// Whether every diagonal entry has a positive real part, or every one a negative.
template <Scalar T>
[[nodiscard]] bool diagonal_has_one_sign(const Device& device, const OwnEntries<T>& A);

/// The largest ratio of a row's other magnitudes to its diagonal one, given `weigh_rows`' weights.
template <Scalar T>
[[nodiscard]] double off_diagonal_ratio(const OwnEntries<T>& A, const Buffer<Real<T>>& weights);

/// y = |A| |x|
template <Scalar T>
void multiply_magnitudes(
    const Device& device, const OwnEntries<T>& A, const Number<T>* x, Number<T>* y);

}  // namespace sparsa::detail
