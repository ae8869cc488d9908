// One matrix of a hierarchy, and the scaling in which it is smoothed.
#pragma once

#include "backend/single.hpp"
#include "matrix/entries.hpp"
#include "matrix/state.hpp"

namespace sparsa::detail {

/// A diagonal matrix or its pseudo-inverse; the identity without entries.
template <Scalar T>
struct Factors {
  const Number<T>* entries = nullptr;
  bool inverted = false;

  SPARSA_SHARED Number<T> operator[](Offset i) const {
    if (entries == nullptr) return 1;
    return inverted && entries[i] != Number<T>{} ? Number<T>{1} / entries[i] : entries[i];
  }
};

template <Scalar L, Scalar T>
[[nodiscard]] Matrix<L> shaped_like(const Matrix<T>& A) {
  return unset_matrix<L>(A.state()->pattern);
}

/// result = rows A columns, in the result's precision.
template <Scalar T, Scalar L>
void rescale(const Matrix<T>& A, Factors<T> rows, Factors<T> columns, Matrix<L>& result);

/// A coarse level's unknowns have unit size as the finest level's diagonal measures them. So its
/// diagonal tells how near to singular the finest is, and whether a row is mere rounding.
enum class Depth : std::uint8_t { finest, coarse };

/// Where the eigenvalues of a scaled matrix lie.
struct Eigenvalues {
  double radius = 1;  ///< An estimate from below.

  /// From 0 if they are real, to 1 where convection dominates and they fill a disc.
  double roundness = 0;

  /// What is best for real eigenvalues, what is safe for a disc, or a mix.
  [[nodiscard]] double between(double on_a_line, double in_a_disc) const {
    return std::lerp(on_a_line, in_a_disc, roundness);
  }
};

/// With D the l1 diagonal (Baker, Falgout, Kolev and Yang, SIAM J. Sci. Comput. 33(5), 2011) of A
/// as scaled to a unit diagonal, left right = 1 / D. Then left A right has no eigenvalue beyond 1,
/// is Hermitian if A is definite, and fits single precision whatever the units of A.
template <Scalar T>
struct Level {
  Level(const Matrix<T>& matrix, Depth depth);

  /// Follows the values of A.
  void refresh();

  Matrix<T> A;
  Depth depth;
  Buffer<Number<T>> left;   ///< Both are zero for a row of rounding errors.
  Buffer<Number<T>> right;  ///< Real.
  Matrix<Single<T>> scaled;

  double largest_inverse = 0;  ///< Of the magnitudes in D.
  double largest_diagonal = 0;
  Eigenvalues spectrum{};

  void estimate_spectrum();
};

}  // namespace sparsa::detail
