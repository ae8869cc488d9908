// A rank's rows and some around them, as a matrix of its own. Every rank makes each call.
#pragma once

#include "distributed/overlap.hpp"
#include "distributed/state.hpp"

namespace sparsa::detail {

/// Whether the borrowed rows of a vector travel, or are zero or dropped.
enum class Borrowed : std::uint8_t { travel, stay };

template <Scalar T>
class Subdomain {
 public:
  /// See `find_overlap`. A is square and outlives this. It has no values until `refresh`.
  Subdomain(const Distributed<T>& A, int distance, int block);

  [[nodiscard]] const Matrix<T>& matrix() const { return matrix_; }
  [[nodiscard]] Offset first_own_row() const { return below_; }
  void refresh();

  /// From a rank's own rows to the subdomain's, and back with the borrowed ones added to theirs.
  void extend(const Number<T>* own, Number<T>* extended, Index columns, Borrowed rows) const;
  void collect(const Number<T>* extended, Number<T>* own, Index columns, Borrowed rows) const;

 private:
  Subdomain(const Distributed<T>& A, const Overlap& overlap);

  const Distributed<T>& whole_;
  Offset below_;
  Buffer<Offset> sources_;  ///< See `Overlap`.
  mutable Halo<T> rows_;
  Halo<T> entries_;
  Matrix<T> matrix_;
};

}  // namespace sparsa::detail
