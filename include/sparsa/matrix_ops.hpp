// Reading, changing and deriving matrices.
#pragma once

#include "sparsa/assembly.hpp"
#include "sparsa/matrix.hpp"
#include "sparsa/vector.hpp"

namespace sparsa {

/// Zero where the entry is absent.
template <Scalar T>
[[nodiscard]] Vector<T> diagonal(const Matrix<T>& A);

/// The largest column sum of magnitudes, the Frobenius norm, or the largest row sum. Squares
/// neither overflow nor underflow on the way. NaN if any entry is NaN.
template <Scalar T>
[[nodiscard]] Real<T> norm(const Matrix<T>& A, Norm kind = Norm::two);

/// A block with the shape of A.
template <Scalar T>
[[nodiscard]] Vector<T> to_dense(const Matrix<T>& A);

/// Whether A is square and each |a(i,j) - a(j,i)| is at most `tolerance` times the largest entry of
/// rows i and j. An absent entry counts as zero.
template <Scalar T>
[[nodiscard]] bool is_symmetric(const Matrix<T>& A, double tolerance = 0);

/// The same with a(j,i) conjugated.
template <Scalar T>
[[nodiscard]] bool is_hermitian(const Matrix<T>& A, double tolerance = 0);

/// A new matrix with the values of A, or an explicit transpose: `copy(transpose(A))`. A plain copy
/// keeps the layout and the order that `set_values` takes.
template <Scalar T>
[[nodiscard]] Matrix<T> copy(MatrixView<T> A);

template <Scalar T>
[[nodiscard]] Matrix<T> copy(const Matrix<T>& A) {
  return copy(MatrixView<T>(A));
}

/// A plain copy on any device.
template <Scalar T>
[[nodiscard]] Matrix<T> copy(const Matrix<T>& A, const Device& device);

/// A plain copy in another scalar type. No imaginary part is dropped.
template <Scalar To, Scalar T>
  requires(is_complex<To> || !is_complex<T>)
[[nodiscard]] Matrix<To> convert(const Matrix<T>& A);

/// A copy that stores every diagonal entry, as a zero if A does not. Its `set_values` takes CSR
/// order.
template <Scalar T>
[[nodiscard]] Matrix<T> with_diagonal(const Matrix<T>& A);

// Lists of rows and columns count from zero, and may be in host memory or on the matrix's device.

/// B(i, j) = A(rows[i], columns[j]). The lists may be in any order, and may repeat.
template <Scalar T>
[[nodiscard]] Matrix<T> submatrix(const Matrix<T>& A, Indices rows, Indices columns);

/// The same, for lists that hold each row and each column once.
template <Scalar T>
[[nodiscard]] Matrix<T> permute(const Matrix<T>& A, Indices rows, Indices columns);

// The rest change the values in place and keep the pattern.

/// A = alpha A. With alpha = 0, A is not read.
template <Scalar T>
void scale(Matrix<T>& A, Given<T> alpha);

/// A = diag(d) A
template <Scalar T>
void scale_rows(Matrix<T>& A, const Vector<T>& d);

/// A = A diag(d)
template <Scalar T>
void scale_columns(Matrix<T>& A, const Vector<T>& d);

/// A = A + s I. Every diagonal entry must be stored.
template <Scalar T>
void shift(Matrix<T>& A, Given<T> s);

/// Replaces the listed rows, which may repeat, by those of `diagonal` I. Unless that is zero, their
/// diagonal entries must be stored.
template <Scalar T>
void zero_rows(Matrix<T>& A, Indices rows, Given<T> diagonal = 1);

/// Also sets b[i] = diagonal x[i] in those rows, so that the solution there is x[i]. A is square,
/// and the other rows of x are not read.
template <Scalar T>
void zero_rows(Matrix<T>& A, Indices rows, Given<T> diagonal, const Vector<T>& x, Vector<T>& b);

/// The same for the rows and columns of a square matrix, which keeps it symmetric if it was.
template <Scalar T>
void zero_rows_and_columns(Matrix<T>& A, Indices rows, Given<T> diagonal = 1);

/// Also moves the known terms of the other rows to the right: b[i] -= a(i,j) x[j] for listed j.
template <Scalar T>
void zero_rows_and_columns(
    Matrix<T>& A, Indices rows, Given<T> diagonal, const Vector<T>& x, Vector<T>& b);

}  // namespace sparsa
