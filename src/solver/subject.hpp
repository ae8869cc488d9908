// The system that a solver was given, and what is measured of it whatever the method.
#pragma once

#include <optional>

#include "krylov/driver.hpp"
#include "krylov/matrix_operator.hpp"
#include "solver/preconditioning.hpp"
#include "solver/user_operator.hpp"

namespace sparsa::detail {

/// A^T x = b is solved as A^H conj(x) = conj(b), so that methods need only the adjoint.
/// With several ranks, all make each call, and every answer but `own_shape` is of the whole.
template <Scalar T>
class Subject {
 public:
  explicit Subject(MatrixView<T> A);
  explicit Subject(DistributedView<T> A);
  explicit Subject(LinearOperator<T> A);

  void set_source(const Matrix<T>& P);
  void set_source(const DistributedMatrix<T>& P);
  void set_shell(LinearOperator<T> M);
  void set_null_space(const Vector<T>& basis, const Vector<T>* left);
  void set_near_null_space(const Vector<T>& columns);

  void set_layouts(const Options& options);

  /// Catches up with the matrix's values and layout.
  void update();

  /// Plans the adjoint, or refuses `method` if the caller's operator has none.
  void prepare_adjoint(std::string_view method);

  /// Fills in what least squares needs, once the adjoint is prepared.
  void add_column_sizes(Request<T>& request);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const Communicator& ranks() const { return ranks_; }
  [[nodiscard]] bool is_on_gpu() const { return is_on_gpu_; }
  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] Shape own_shape() const { return own_; }
  [[nodiscard]] Offset nnz() const;
  [[nodiscard]] bool conjugates() const { return conjugates_; }
  [[nodiscard]] double infinity_norm() const { return infinity_norm_; }
  [[nodiscard]] bool is_hermitian() const;
  [[nodiscard]] bool diagonal_has_one_sign() const;
  [[nodiscard]] double off_diagonal_ratio()
      const;  ///< Of a matrix; below 1 if its diagonal dominates.
  [[nodiscard]] std::string description() const;

  /// Null if there is none. Of a distributed matrix, these are the diagonal block.
  [[nodiscard]] const Matrix<T>* matrix() const { return matrix_ ? &*matrix_ : nullptr; }
  [[nodiscard]] const Matrix<T>* source() const { return source_ ? &*source_ : matrix(); }
  [[nodiscard]] const UserOperator<T>* shell() const { return shell_.get(); }

  /// For a subject that has a source.
  [[nodiscard]] Origin<T> origin() const;

  /// Changes whenever A may have new values.
  [[nodiscard]] std::uint64_t version() const { return version_.value_or(0); }

  [[nodiscard]] std::uint64_t source_version() const;

  /// Changes whenever `system` would give other addresses.
  [[nodiscard]] std::uint64_t arrangement() const { return arrangement_; }

  /// All but the preconditioner.
  [[nodiscard]] System<T> system() const;

 private:
  [[nodiscard]] const Operator<T>& map() const;
  [[nodiscard]] OwnEntries<T> entries() const;
  void spread_over(const Communicator& ranks);
  void check_null_space();

  Device device_;
  Communicator ranks_;
  bool is_on_gpu_ = device_.is_cuda();  ///< On any rank.
  Shape own_;
  Shape shape_ = own_;
  Op op_ = Op::plain;
  bool conjugates_ = false;

  std::optional<Matrix<T>> matrix_;
  std::unique_ptr<MatrixOperator<T>> planned_;
  std::shared_ptr<Distributed<T>> whole_;  ///< Null in one process.
  std::unique_ptr<Operator<T>> distributed_;
  std::unique_ptr<UserOperator<T>> matrix_free_;
  std::optional<Matrix<T>> source_;  ///< Of the preconditioner.
  std::shared_ptr<Distributed<T>> whole_source_;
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
  mutable std::optional<double> off_diagonal_ratio_;
};

}  // namespace sparsa::detail
