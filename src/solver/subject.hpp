// The system that a solver was given, and what is measured of it whatever the method.
#pragma once

#include <optional>

#include "krylov/driver.hpp"
#include "krylov/matrix_operator.hpp"
#include "solver/user_operator.hpp"

namespace sparsa::detail {

/// A^T x = b is solved as A^H conj(x) = conj(b), so that methods need only the adjoint.
template <Scalar T>
class Subject {
 public:
  explicit Subject(MatrixView<T> A);
  explicit Subject(LinearOperator<T> A);

  void set_source(const Matrix<T>& P);
  void set_shell(LinearOperator<T> M);
  void set_null_space(const Vector<T>& basis, const Vector<T>* left);
  void set_near_null_space(const Vector<T>& columns);

  /// Catches up with the matrix's values and layout.
  void update();

  /// Plans the adjoint, or refuses `method` if the caller's operator has none.
  void prepare_adjoint(std::string_view method);

  /// Fills in what least squares needs, once the adjoint is prepared.
  void add_column_sizes(Request<T>& request);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] Op op() const { return op_; }
  [[nodiscard]] bool conjugates() const { return conjugates_; }
  [[nodiscard]] double infinity_norm() const { return infinity_norm_; }
  [[nodiscard]] bool is_hermitian() const;
  [[nodiscard]] std::string description() const;

  /// Null if there is none.
  [[nodiscard]] const Matrix<T>* matrix() const { return matrix_ ? &*matrix_ : nullptr; }
  [[nodiscard]] const Matrix<T>* source() const { return source_ ? &*source_ : matrix(); }
  [[nodiscard]] const UserOperator<T>* shell() const { return shell_.get(); }
  [[nodiscard]] const Vector<T>* near_null_space() const {
    return near_null_space_ ? &*near_null_space_ : nullptr;
  }

  /// Changes whenever A may have new values.
  [[nodiscard]] std::uint64_t version() const { return version_.value_or(0); }

  /// Changes whenever `system` would give other addresses.
  [[nodiscard]] std::uint64_t arrangement() const { return arrangement_; }

  /// All but the preconditioner.
  [[nodiscard]] System<T> system() const;

 private:
  [[nodiscard]] const Operator<T>& map() const;
  void check_null_space();

  Device device_;
  Shape shape_;
  Op op_ = Op::plain;
  bool conjugates_ = false;

  std::optional<Matrix<T>> matrix_;
  std::unique_ptr<MatrixOperator<T>> planned_;
  std::unique_ptr<UserOperator<T>> matrix_free_;
  std::optional<Matrix<T>> source_;  ///< Of the preconditioner.
  std::unique_ptr<UserOperator<T>> shell_;
  std::optional<Vector<T>> null_space_;
  std::optional<Vector<T>> given_left_null_space_;
  const Vector<T>* left_null_space_ = nullptr;
  std::optional<Vector<T>> near_null_space_;

  std::optional<std::uint64_t> version_;
  std::uint64_t arrangement_ = 0;
  Buffer<Real<T>> weights_;
  double infinity_norm_ = 0;
  std::optional<double> two_norm_;
  Buffer<Number<T>> column_scales_{device_};
  mutable std::optional<bool> is_hermitian_;
};

}  // namespace sparsa::detail
