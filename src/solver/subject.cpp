#include "solver/subject.hpp"

#include "krylov/estimates.hpp"
#include "krylov/row_scales.hpp"
#include "matrix/checks.hpp"
#include "matrix/hermitian.hpp"
#include "solver/null_space.hpp"

namespace sparsa::detail {

template <Scalar T>
Subject<T>::Subject(MatrixView<T> A)
    : device_(A.matrix.device()),
      shape_(A.shape()),
      op_(A.op == Op::plain ? Op::plain : Op::adjoint),
      conjugates_(is_complex<T> && A.op == Op::transpose),
      matrix_(A.matrix.state()),
      weights_(device_, shape_.rows) {}

template <Scalar T>
Subject<T>::Subject(LinearOperator<T> A)
    : device_(A.device),
      shape_(A.shape),
      matrix_free_(std::make_unique<UserOperator<T>>(std::move(A), "operator")),
      weights_(device_) {}

template <Scalar T>
void Subject<T>::set_source(const Matrix<T>& P) {
  require_shape(P.shape(), matrix_ ? matrix_->shape() : shape_, "precondition_with", "the matrix");
  require_same_device(P.device(), device_, "precondition_with");
  source_.emplace(P.state());
  shell_.reset();
}

template <Scalar T>
void Subject<T>::set_shell(LinearOperator<T> M) {
  require_shape(M.shape, {shape_.cols, shape_.cols}, "precondition_with", "the operator");
  require_same_device(M.device, device_, "precondition_with");
  shell_ = std::make_unique<UserOperator<T>>(
      std::move(M), "preconditioner", conjugates_ ? Op::adjoint : Op::plain);
}

template <Scalar T>
void Subject<T>::set_null_space(const Vector<T>& basis, const Vector<T>* left) {
  const auto own = [&](const Vector<T>* given, Offset rows) -> std::optional<Vector<T>> {
    if (given == nullptr) return {};
    require_fit(*given, {rows, given->cols()}, device_, "set_null_space", "the basis");
    if (given->cols() == 0) return {};
    Vector<T> columns = orthonormal_basis(*given);
    if (conjugates_) conjugate(columns);
    return columns;
  };
  auto right = own(&basis, shape_.cols);
  given_left_null_space_ = own(left, shape_.rows);
  null_space_ = std::move(right);
  left_null_space_ = nullptr;
  version_.reset();
  ++arrangement_;
}

template <Scalar T>
void Subject<T>::set_near_null_space(const Vector<T>& columns) {
  constexpr Index most = 32;
  require_fit(columns, {shape_.cols, columns.cols()}, device_, "set_near_null_space", "the block");
  if (columns.cols() < 1 || columns.cols() > most)
    fail("set_near_null_space: the block has {} columns, not 1 to {}", columns.cols(), most);
  if (!std::isfinite(norm(columns, Norm::infinity)))
    fail("set_near_null_space: the block has a NaN or Inf");
  near_null_space_.emplace(columns.shape(), columns.read(Side::device), device_);
}

template <Scalar T>
const Operator<T>& Subject<T>::map() const {
  if (matrix_free_) return *matrix_free_;
  return *planned_;
}

template <Scalar T>
void Subject<T>::update() {
  std::uint64_t now = version() + 1;
  if (matrix_) {
    const auto plan = Plan<T>::of(*matrix_->state(), op_);
    if (!planned_ || &planned_->plan() != plan.get()) {
      planned_ = std::make_unique<MatrixOperator<T>>(plan);
      ++arrangement_;
    }
    now = matrix_->state()->values.version();
  }
  if (now == version_) return;
  infinity_norm_ = matrix_ ? weigh_rows<T>(planned_->plan().csr(), weights_)
                           : estimate_infinity_norm(map(), device_, shape_);
  two_norm_.reset();
  is_hermitian_.reset();
  check_null_space();
  version_ = now;
}

template <Scalar T>
void Subject<T>::check_null_space() {
  const auto first_wrong = [&](Op op, const Vector<T>& basis) {
    const Op actual = op == Op::plain || is_hermitian() ? Op::plain : Op::adjoint;
    if (actual == Op::adjoint) prepare_adjoint("a left null space");
    const Offset rows = op == Op::plain ? shape_.rows : shape_.cols;
    return first_not_null(map(), actual, rows, infinity_norm_, basis);
  };
  const bool has_adjoint = matrix_ || matrix_free_->has_adjoint();
  const Vector<T>* left = nullptr;
  if (null_space_) {
    if (const Index j = first_wrong(Op::plain, *null_space_); j >= 0)
      fail("the matrix does not map column {} of the given null space to zero", j);
  }
  if (given_left_null_space_) {
    left = &*given_left_null_space_;
    if (const Index j = has_adjoint ? first_wrong(Op::adjoint, *left) : -1; j >= 0)
      fail("the adjoint does not map column {} of the given left null space to zero", j);
  } else if (null_space_ && has_adjoint && shape_.rows == shape_.cols) {
    if (first_wrong(Op::adjoint, *null_space_) < 0) left = &*null_space_;
  }
  if (std::exchange(left_null_space_, left) != left) ++arrangement_;
}

template <Scalar T>
void Subject<T>::prepare_adjoint(std::string_view method) {
  if (!matrix_) return matrix_free_->require_adjoint(method);
  planned_->set_adjoint(Plan<T>::of(*matrix_->state(), op_ == Op::plain ? Op::adjoint : Op::plain));
}

template <Scalar T>
void Subject<T>::add_column_sizes(Request<T>& request) {
  if (!two_norm_ && planned_) {
    if (column_scales_.size() == 0) column_scales_ = Buffer<Number<T>>(device_, shape_.cols);
    invert_row_norms<T>(planned_->adjoint_plan().csr(), column_scales_);
  }
  if (!two_norm_) two_norm_ = estimate_two_norm(map(), device_, shape_);
  request.two_norm = *two_norm_;
  request.column_scales = column_scales_.data();
}

template <Scalar T>
bool Subject<T>::is_hermitian() const {
  if (!is_hermitian_)
    is_hermitian_ = matrix_ ? is_nearly_hermitian(*matrix_) : matrix_free_->map().is_hermitian;
  return *is_hermitian_;
}

template <Scalar T>
std::string Subject<T>::description() const {
  return fmt::format("rows={}, cols={}, {}, {} on {}{}", shape_.rows, shape_.cols,
      matrix_ ? fmt::format("nonzeros={}", matrix_->nnz()) : "matrix-free", scalar_name<T>,
      device_.name(), null_space_ ? fmt::format(", null space of {}", null_space_->cols()) : "");
}

template <Scalar T>
System<T> Subject<T>::system() const {
  return {.device = device_,
      .shape = shape_,
      .A = &map(),
      .entries = planned_ ? &planned_->plan().csr() : nullptr,
      .weights = weights_.data(),
      .null_space = null_space_ ? &*null_space_ : nullptr,
      .left_null_space = left_null_space_};
}

SPARSA_INSTANTIATE_CLASS(Subject);

}  // namespace sparsa::detail
