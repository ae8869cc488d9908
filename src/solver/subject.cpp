#include "solver/subject.hpp"

#include "distributed/outer_sizes.hpp"
#include "krylov/distributed_operator.hpp"
#include "krylov/estimates.hpp"
#include "krylov/row_scales.hpp"
#include "matrix/checks.hpp"
#include "matrix/hermitian.hpp"
#include "solver/null_space.hpp"

namespace sparsa::detail {

template <Scalar T>
Subject<T>::Subject(MatrixView<T> A)
    : device_(A.matrix.device()),
      own_(A.shape()),
      op_(A.op == Op::plain ? Op::plain : Op::adjoint),
      conjugates_(is_complex<T> && A.op == Op::transpose),
      matrix_(A.matrix.state()),
      weights_(device_, own_.rows) {}

template <Scalar T>
Subject<T>::Subject(DistributedView<T> A) : Subject(MatrixView(A.matrix.diagonal_block(), A.op)) {
  if (!A.matrix.ranks().is_alone()) whole_ = A.matrix.state();
  spread_over(A.matrix.ranks());
}

template <Scalar T>
Subject<T>::Subject(LinearOperator<T> A)
    : device_(A.device),
      own_(A.shape),
      matrix_free_(std::make_unique<UserOperator<T>>(std::move(A), "operator")),
      weights_(device_) {
  spread_over(matrix_free_->map().ranks);
}

template <Scalar T>
void Subject<T>::spread_over(const Communicator& ranks) {
  ranks_ = ranks;
  is_on_gpu_ = on_any(ranks, is_on_gpu_);
  shape_ = {sum_over(ranks, own_.rows), sum_over(ranks, own_.cols)};
  ranks.together([&] {
    if (shape_.rows != shape_.cols || own_.rows == own_.cols) return;
    fail("to solve with a square matrix, a rank must own as many rows as columns, not {} and {}",
        own_.rows, own_.cols);
  });
}

template <Scalar T>
void Subject<T>::set_source(const Matrix<T>& P) {
  if (!ranks_.is_alone())
    fail("precondition_with: a distributed solver needs a distributed matrix");
  require_shape(P.shape(), matrix_ ? matrix_->shape() : own_, "precondition_with", "the matrix");
  require_same_device(P.device(), device_, "precondition_with");
  source_.emplace(P.state());
  shell_.reset();
}

template <Scalar T>
void Subject<T>::set_source(const DistributedMatrix<T>& P) {
  if (P.ranks().size() != ranks_.size()) {
    fail("precondition_with: the matrix is on {} ranks, but the solver on {}", P.ranks().size(),
        ranks_.size());
  }
  const Matrix<T>& block = P.diagonal_block();
  if (ranks_.is_alone()) return set_source(block);
  ranks_.together([&] {
    require_shape(block.shape(), matrix_ ? matrix_->shape() : own_, "precondition_with",
        "the diagonal block");
    require_same_device(P.device(), device_, "precondition_with");
  });
  source_.emplace(block.state());
  whole_source_ = P.state();
  shell_.reset();
}

template <Scalar T>
void Subject<T>::set_shell(LinearOperator<T> M) {
  ranks_.together([&] {
    require_shape(M.shape, {own_.cols, own_.cols}, "precondition_with", "the operator");
    require_same_device(M.device, device_, "precondition_with");
  });
  shell_ = std::make_unique<UserOperator<T>>(
      std::move(M), "preconditioner", conjugates_ ? Op::adjoint : Op::plain);
}

template <Scalar T>
void Subject<T>::set_null_space(const Vector<T>& basis, const Vector<T>* left) {
  const auto own = [&](const Vector<T>* given, Offset rows) -> std::optional<Vector<T>> {
    if (given == nullptr) return {};
    ranks_.together([&] {
      require_fit(*given, {rows, given->cols()}, device_, "set_null_space", "the basis");
    });
    require_agreement(
        ranks_, "set_null_space: the number of columns", std::to_string(given->cols()));
    if (given->cols() == 0) return {};
    Vector<T> columns = orthonormal_basis(ranks_, *given);
    if (conjugates_) conjugate(columns);
    return columns;
  };
  auto right = own(&basis, own_.cols);
  given_left_null_space_ = own(left, own_.rows);
  null_space_ = std::move(right);
  left_null_space_ = nullptr;
  version_.reset();
  ++arrangement_;
}

template <Scalar T>
void Subject<T>::set_near_null_space(const Vector<T>& columns) {
  constexpr Index most = 32;
  require_agreement(
      ranks_, "set_near_null_space: the number of columns", std::to_string(columns.cols()));
  ranks_.together([&] {
    require_fit(columns, {own_.cols, columns.cols()}, device_, "set_near_null_space", "the block");
    if (columns.cols() < 1 || columns.cols() > most)
      fail("set_near_null_space: the block has {} columns, not 1 to {}", columns.cols(), most);
    if (!std::isfinite(norm(columns, Norm::infinity)))
      fail("set_near_null_space: the block has a NaN or Inf");
  });
  near_null_space_.emplace(columns.shape(), columns.read(Side::device), device_);
}

template <Scalar T>
void Subject<T>::set_layouts(const Options& options) {
  if (matrix_ && options.layout) matrix_->set_layout(*options.layout);
  if (whole_ && options.off_diagonal_layout)
    whole_->off_diagonal.set_layout(*options.off_diagonal_layout);
}

template <Scalar T>
const Operator<T>& Subject<T>::map() const {
  if (matrix_free_) return *matrix_free_;
  return distributed_ ? *distributed_ : *planned_;
}

template <Scalar T>
OwnEntries<T> Subject<T>::entries() const {
  return {planned_ ? &planned_->plan().csr() : nullptr, whole_.get(), op_};
}

template <Scalar T>
Origin<T> Subject<T>::origin() const {
  return {*source(), op_, near_null_space_ ? &*near_null_space_ : nullptr,
      (source_ ? whole_source_ : whole_).get()};
}

template <Scalar T>
Offset Subject<T>::nnz() const {
  return whole_ ? whole_->nnz : (matrix_ ? matrix_->nnz() : 0);
}

template <Scalar T>
std::uint64_t Subject<T>::source_version() const {
  if (!source_) return matrix_ ? version() : 0;
  return whole_source_ ? whole_source_->version() : source_->state()->values.version();
}

template <Scalar T>
void Subject<T>::update() {
  std::uint64_t now = version() + 1;
  if (matrix_) {
    std::shared_ptr<const Plan<T>> plan;
    ranks_.together([&] {
      plan = Plan<T>::of(*matrix_->state(), op_);
      if (whole_) prepare(MatrixView(whole_->off_diagonal, op_));
    });
    if (!planned_ || &planned_->plan() != plan.get()) {
      planned_ = std::make_unique<MatrixOperator<T>>(plan);
      if (whole_) distributed_ = std::make_unique<DistributedOperator<T>>(*whole_, op_, *planned_);
      ++arrangement_;
    }
    now = whole_ ? whole_->version() : matrix_->state()->values.version();
  }
  if (now == version_) return;
  infinity_norm_ = matrix_ ? weigh_rows<T>(entries(), weights_)
                           : estimate_infinity_norm(map(), device_, ranks_, own_);
  two_norm_.reset();
  is_hermitian_.reset();
  off_diagonal_ratio_.reset();
  check_null_space();
  version_ = now;
}

template <Scalar T>
void Subject<T>::check_null_space() {
  const auto first_wrong = [&](Op op, const Vector<T>& basis) {
    const Op actual = op == Op::plain || is_hermitian() ? Op::plain : Op::adjoint;
    if (actual == Op::adjoint) prepare_adjoint("a left null space");
    const Offset rows = op == Op::plain ? own_.rows : own_.cols;
    return first_not_null(ranks_, map(), actual, rows, infinity_norm_, basis);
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
  planned_->set_adjoint(Plan<T>::of(*matrix_->state(), adjoint_of(op_)));
}

template <Scalar T>
void Subject<T>::add_column_sizes(Request<T>& request) {
  if (!two_norm_ && planned_) {
    if (column_scales_.size() == 0) column_scales_ = Buffer<Number<T>>(device_, own_.cols);
    invert_row_norms<T>(
        {&planned_->adjoint_plan().csr(), whole_.get(), adjoint_of(op_)}, column_scales_);
  }
  if (!two_norm_) two_norm_ = estimate_two_norm(map(), device_, ranks_, own_);
  request.two_norm = *two_norm_;
  request.column_scales = column_scales_.data();
}

template <Scalar T>
bool Subject<T>::is_hermitian() const {
  if (is_hermitian_) return *is_hermitian_;
  bool holds = shape_.rows == shape_.cols;
  if (holds && whole_) holds = is_outer_hermitian(*whole_, weights_.data(), hermitian_tolerance<T>);
  holds = holds && (matrix_ ? is_nearly_hermitian(*matrix_) : matrix_free_->map().is_hermitian);
  return is_hermitian_.emplace(!on_any(ranks_, !holds));
}

template <Scalar T>
bool Subject<T>::diagonal_has_one_sign() const {
  return matrix_ && detail::diagonal_has_one_sign(device_, entries());
}

template <Scalar T>
double Subject<T>::off_diagonal_ratio() const {
  if (!off_diagonal_ratio_)
    off_diagonal_ratio_ = detail::off_diagonal_ratio<T>(entries(), weights_);
  return *off_diagonal_ratio_;
}

template <Scalar T>
std::string Subject<T>::description() const {
  return fmt::format("rows={}, cols={}, {}, {} on {}{}{}", shape_.rows, shape_.cols,
      matrix_ ? fmt::format("nonzeros={}", nnz()) : "matrix-free", scalar_name<T>, device_.name(),
      ranks_.is_alone() ? "" : fmt::format(", {} ranks", ranks_.size()),
      null_space_ ? fmt::format(", null space of {}", null_space_->cols()) : "");
}

template <Scalar T>
System<T> Subject<T>::system() const {
  return {.device = device_,
      .ranks = ranks_,
      .shape = own_,
      .A = &map(),
      .entries = entries(),
      .weights = weights_.data(),
      .null_space = null_space_ ? &*null_space_ : nullptr,
      .left_null_space = left_null_space_};
}

SPARSA_INSTANTIATE_CLASS(Subject);

}  // namespace sparsa::detail
