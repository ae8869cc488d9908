// The sparse matrix.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "sparsa/access.hpp"
#include "sparsa/device.hpp"
#include "sparsa/types.hpp"
#include "sparsa/vector.hpp"

namespace sparsa {

namespace detail {
template <Scalar T>
class MatrixState;
}

/// A constraint on how multiplies store the matrix. The CSR arrays are kept in every case.
enum class Layout : std::uint8_t {
  automatic,  ///< Whatever moves the fewest bytes.
  csr,        ///< The CSR arrays in place.
  ell,        ///< Every row in padded slices.
  dia,        ///< Every entry on a stored diagonal.
  hyb,        ///< Slices, and CSR for rows much longer than the rest.
};

/// "auto", "csr", "ell", "dia" or "hyb".
[[nodiscard]] std::string_view name(Layout layout);

/// Compressed sparse rows on one device, with each row's columns ascending and distinct. The
/// pattern is fixed and the values may change: whatever was planned from them follows by itself.
/// `sparsa/assembly.hpp` makes matrices. Threads may share one that none of them changes.
template <Scalar T>
class Matrix {
 public:
  explicit Matrix(std::shared_ptr<detail::MatrixState<T>> state) : state_(std::move(state)) {}

  Matrix(Matrix&&) noexcept = default;
  Matrix& operator=(Matrix&&) noexcept = default;

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] Index rows() const { return static_cast<Index>(shape().rows); }
  [[nodiscard]] Index cols() const { return static_cast<Index>(shape().cols); }
  [[nodiscard]] Offset nnz() const;
  [[nodiscard]] const Device& device() const;

  Access<const Offset> offsets(Side side) const;
  Access<const Index> columns(Side side) const;
  Access<const T> read_values(Side side) const;

  /// For overwriting every value: the old ones are not brought over.
  Access<T> write_values(Side side);
  Access<T> update_values(Side side);

  /// Replaces all values, from host or device memory, in the order and number that the matrix was
  /// assembled from. Duplicates are summed again.
  void set_values(std::span<const T> values);
  void add_values(std::span<const T> values);

  /// The same from a matrix whose pattern fits inside this one.
  void set_values(const Matrix& other);
  void add_values(const Matrix& other);

  /// Frees the map from the assembly order. `set_values` then takes `nnz` values in CSR order.
  void forget_input_order();

  [[nodiscard]] Layout layout() const;

  /// Drops the multiply plans, and with them any graph that captured one.
  void set_layout(Layout layout);

  /// Zeros in the shapes of x and of y in y = A x.
  [[nodiscard]] Vector<T> right_vector(Offset columns = 1) const {
    return {Shape{cols(), columns}, device()};
  }
  [[nodiscard]] Vector<T> left_vector(Offset columns = 1) const {
    return {Shape{rows(), columns}, device()};
  }

  [[nodiscard]] const std::shared_ptr<detail::MatrixState<T>>& state() const { return state_; }

 private:
  std::shared_ptr<detail::MatrixState<T>> state_;
};

/// op(A), without forming it.
template <Scalar T>
struct MatrixView {
  MatrixView(const Matrix<T>& of, Op how = Op::plain)  // NOLINT(*-explicit-*): A is a view of A
      : matrix(of), op(how) {}

  [[nodiscard]] Shape shape() const { return under(op, matrix.shape()); }

  const Matrix<T>& matrix;
  Op op;
};

template <Scalar T>
[[nodiscard]] MatrixView<T> transpose(const Matrix<T>& A) {
  return {A, Op::transpose};
}

template <Scalar T>
[[nodiscard]] MatrixView<T> adjoint(const Matrix<T>& A) {
  return {A, Op::adjoint};
}

}  // namespace sparsa
