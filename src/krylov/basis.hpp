// Classical Gram-Schmidt against a number of vectors that only the device knows.
#pragma once

#include "backend/buffer.hpp"
#include "backend/single.hpp"
#include "krylov/workspace.hpp"

namespace sparsa::detail {

/// Vector k of column j begins at `first + k * spacing + j * column_spacing`.
template <class N>
struct VectorList {
  N* first;
  Offset spacing;
  Offset column_spacing;
};

/// How a basis is kept. A rounded vector is in single precision, in the first half of its place.
struct Keeping {
  double metric_scale = 0;  ///< See `Round::metric_scale`.
  bool is_rounded = false;
};

/// The vectors that one pass over w takes, for one column.
template <Scalar T>
struct Batch {
  static constexpr int width = is_complex<T> ? 4 : 8;

  Phase phase;
  int count;
  int number;
  Index column;
  Keeping keeping;
  Wide<T> coefficients[width];
  double squares_before;  ///< Of w.
  double squares_after;
};

/// How kernels steer a basis and read its results.
template <Scalar T>
struct BasisView {
  static constexpr int width = Batch<T>::width;
  Batch<T>* batches;
  Index columns;
  int per_column;

  [[nodiscard]] SPARSA_SHARED Batch<T>& batch_of(Offset column, int k) const {
    return batches[Offset{k / width} * columns + column];
  }

  /// Makes the passes take the column's first `count` vectors, with coefficients of zero.
  SPARSA_SHARED void use(Offset column, int count, Keeping keeping = {}) const {
    for (int number = 0; number < per_column; ++number) {
      const int left = count - number * width;
      batch_of(column, number * width) = {left > 0 ? Phase::running : Phase::idle,
          left < width ? left : width, number, static_cast<Index>(column), keeping, {}, 0, 0};
    }
  }

  [[nodiscard]] SPARSA_SHARED Wide<T>& coefficient(Offset column, int k) const {
    return batch_of(column, k).coefficients[k % width];
  }
};

template <Scalar T>
class Basis {
 public:
  using Vectors = VectorList<const Number<T>>;

  /// For blocks of this shape, and up to `capacity` vectors a column, all of which are in use.
  Basis(const Device& device, Communicator ranks, Shape shape, int capacity);

  [[nodiscard]] BasisView<T> view() const { return {batches_.data(), columns_, per_column_}; }

  /// coefficients = V^H w
  void measure(Vectors V, const Number<T>* w, const Real<T>* weights) const;

  /// w -= V coefficients
  void subtract(Vectors V, Number<T>* w, const Real<T>* weights) const;

  void orthogonalise(Vectors V, Number<T>* w, const Real<T>* weights = nullptr) const {
    measure(V, w, weights);
    subtract(V, w, weights);
  }

 private:
  Communicator ranks_;
  Offset rows_;
  Index columns_;
  int per_column_;
  Buffer<Batch<T>> batches_;
};

/// What a row's terms count for in an inner product.
template <class R>
SPARSA_SHARED double metric(double scale, const R* weights, Offset row) {
  return scale != 0 ? squared(scale * weights[row]) : 1;
}

}  // namespace sparsa::detail
