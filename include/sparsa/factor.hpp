// Incomplete and complete factorisations.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "sparsa/triangular.hpp"

namespace sparsa {

namespace detail {
template <Scalar T>
class FactorState;
}

/// `icc` and `cholesky` refuse a matrix that is not Hermitian, and give U^H D U.
enum class Factorization : std::uint8_t { ilu, icc, lu, cholesky };

enum class Ordering : std::uint8_t {
  automatic,  ///< Natural for incomplete factors; whatever fills least for complete ones.
  natural,
  rcm,
  amd,
  nd,          ///< Nested dissection.
  multicolor,  ///< Few, wide levels: fast solves with a weaker incomplete factor.
};

/// What to do about a pivot that is too small.
enum class Shift : std::uint8_t {
  automatic,          ///< `positive_definite` for `icc`, else `none`.
  none,               ///< Throw ZeroPivot.
  nonzero,            ///< Start again from A + s I, doubling s until no pivot is too small.
  positive_definite,  ///< Start again with s times each row's absolute sum added to its diagonal,
                      ///< doubling s until every pivot is positive.
  inblocks,           ///< Add s to that pivot alone. Complete factors do as for `nonzero`.
};

struct FactorOptions {
  int levels = 0;  ///< Of fill, for `ilu` and `icc`.
  Ordering ordering = Ordering::automatic;
  Shift shift = Shift::automatic;

  /// The first s. By default 1e-3 for `positive_definite`, else sqrt(epsilon) times |A|_inf.
  std::optional<double> shift_amount{};

  /// A pivot is too small if it is at most this times the absolute value of its diagonal entry in
  /// A: 100 epsilon by default. LU, which chooses its pivots, refuses only an exact zero.
  std::optional<double> zero_pivot{};
  SolveLayout layout = SolveLayout::automatic;

  /// Pivots may fill an LU in far beyond what its ordering foresaw. Soon after L and U pass this
  /// many entries together, it stops with an Error of kind `memory`.
  double entry_limit = std::numeric_limits<double>::infinity();
};

/// The old row for each new one, from the pattern of A + A^T. `permute(A, order, order)` applies
/// it.
template <Scalar T>
[[nodiscard]] std::vector<Index> find_order(const Matrix<T>& A, Ordering ordering);

/// A triangle that the caller has factored. Entries on its other side are ignored, so that L and U
/// may be one matrix.
template <Scalar T>
struct GivenTriangle {
  const Matrix<T>& matrix;
  DiagonalKind diagonal = DiagonalKind::stored;
};

/// A(rows[i], columns[j]) = (L D U)(i, j), exactly or on a pattern, with unit triangles L and U. It
/// keeps A alive, and factors it again when its values have changed. Threads may share one.
template <Scalar T>
class Factor {
 public:
  /// Analyses and factors. Throws ZeroPivot, with the row's number in A.
  Factor(const Matrix<T>& A, Factorization kind, const FactorOptions& options = {});

  /// The product of the caller's own two triangles.
  Factor(GivenTriangle<T> lower, GivenTriangle<T> upper, const Permutations& permutations = {},
      SolveLayout layout = SolveLayout::automatic);

  Factor(Factor&&) noexcept;
  Factor& operator=(Factor&&) noexcept;
  ~Factor();

  /// Factors again if the values have changed, reusing all analysis, and plans the solve. Any solve
  /// does so outside a graph capture. A captured solve sees new incomplete factors after this call.
  /// Several `columns` take a workspace of up to 17 vectors, to be solved in one pass.
  void prepare(Op op = Op::plain, Offset columns = 1) const;

  /// Solves op(A) x = b for each column. x may be b. Once prepared, it neither allocates nor waits.
  void solve(const Vector<T>& b, Vector<T>& x, Op op = Op::plain) const;

  /// Copies of L, D and U. The triangles store their ones.
  [[nodiscard]] Matrix<T> lower() const;
  [[nodiscard]] Vector<T> diagonal() const;
  [[nodiscard]] Matrix<T> upper() const;
  [[nodiscard]] std::vector<Index> row_permutation() const;
  [[nodiscard]] std::vector<Index> column_permutation() const;

  /// The s that the last factorisation needed, or 0.
  [[nodiscard]] double shift() const;

 private:
  std::unique_ptr<detail::FactorState<T>> state_;
};

}  // namespace sparsa
