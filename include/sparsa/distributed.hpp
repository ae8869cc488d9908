// Matrices whose rows are shared out among processes. A vector is the Vector of a rank's own rows.
// Unless a function says otherwise, every rank calls it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sparsa/assembly.hpp"
#include "sparsa/communicator.hpp"

namespace sparsa {

namespace detail {
template <Scalar T>
struct Distributed;
}

/// The rows, or columns, of each rank: consecutive numbers, rank after rank. Any may have none.
class Partition {
 public:
  /// `originals` are the numbers that this rank's items had in a whole that was reordered.
  Partition(Communicator ranks, Offset count, std::vector<Index> originals = {});

  // These do not communicate.
  [[nodiscard]] const Communicator& ranks() const { return ranks_; }
  [[nodiscard]] std::span<const Offset> starts() const { return starts_; }
  [[nodiscard]] Offset total() const { return starts_.back(); }
  [[nodiscard]] Offset first() const { return starts_[ranks_.rank()]; }
  [[nodiscard]] Offset count() const { return starts_[ranks_.rank() + 1] - first(); }
  [[nodiscard]] bool owns(Offset item) const { return first() <= item && item < first() + count(); }
  [[nodiscard]] int owner_of(Offset item) const;

  /// Whether no rank has `originals`.
  [[nodiscard]] bool is_in_order() const { return is_in_order_; }

  /// Of this rank's item `own`, counted from its first.
  [[nodiscard]] Offset original_of(Offset own) const {
    return originals_.empty() ? first() + own : originals_[own];
  }

 private:
  Communicator ranks_;
  std::vector<Offset> starts_;
  std::vector<Index> originals_;
  bool is_in_order_ = true;
};

/// A rank's rows are two matrices: the diagonal block in the columns that it owns, and the
/// off-diagonal block in the others that it uses, its ghosts. One thread uses it at a time.
template <Scalar T>
class DistributedMatrix {
 public:
  /// Column j of `off_diagonal` is column ghosts[j] of the whole. The ghosts ascend.
  DistributedMatrix(const Communicator& ranks, Matrix<T> diagonal, Matrix<T> off_diagonal,
      std::vector<Offset> ghosts);

  explicit DistributedMatrix(std::shared_ptr<detail::Distributed<T>> state)
      : state_(std::move(state)) {}

  DistributedMatrix(DistributedMatrix&&) noexcept = default;
  DistributedMatrix& operator=(DistributedMatrix&&) noexcept = default;

  // None of these communicates. A rank may change a block's values or layout by itself.

  [[nodiscard]] const Communicator& ranks() const { return rows().ranks(); }
  [[nodiscard]] const Partition& rows() const;
  [[nodiscard]] const Partition& cols() const;
  [[nodiscard]] Shape shape() const { return {rows().total(), cols().total()}; }
  [[nodiscard]] Offset nnz() const;  ///< Of the whole.
  [[nodiscard]] const Device& device() const { return diagonal_block().device(); }

  [[nodiscard]] Matrix<T>& diagonal_block();
  [[nodiscard]] const Matrix<T>& diagonal_block() const;
  [[nodiscard]] Matrix<T>& off_diagonal_block();
  [[nodiscard]] const Matrix<T>& off_diagonal_block() const;
  [[nodiscard]] std::span<const Offset> ghosts() const;

  /// Replaces this rank's values, in the order that `from_csr` was given them.
  void set_values(std::span<const T> values);

  [[nodiscard]] Vector<T> right_vector(Offset columns = 1) const {
    return diagonal_block().right_vector(columns);
  }
  [[nodiscard]] Vector<T> left_vector(Offset columns = 1) const {
    return diagonal_block().left_vector(columns);
  }

  [[nodiscard]] const std::shared_ptr<detail::Distributed<T>>& state() const { return state_; }

 private:
  std::shared_ptr<detail::Distributed<T>> state_;
};

/// op(A), without forming it.
template <Scalar T>
struct DistributedView {
  DistributedView(const DistributedMatrix<T>& of, Op how = Op::plain)  // NOLINT(*-explicit-*)
      : matrix(of), op(how) {}

  const DistributedMatrix<T>& matrix;
  Op op;
};

template <Scalar T>
[[nodiscard]] DistributedView<T> transpose(const DistributedMatrix<T>& A) {
  return {A, Op::transpose};
}

template <Scalar T>
[[nodiscard]] DistributedView<T> adjoint(const DistributedMatrix<T>& A) {
  return {A, Op::adjoint};
}

/// From this rank's rows, as for one process, but with the columns of the whole, counted from zero.
/// `own` is how many rows and columns the rank has.
template <Scalar T>
[[nodiscard]] DistributedMatrix<T> from_csr(const Communicator& ranks, Shape own, Indices offsets,
    Indices columns, std::span<const T> values, const Device& device);

/// Shares out the matrix that rank 0 gives; the others' pointers are not used. A square one is
/// reordered by METIS to have few ghosts, with each `block_size` consecutive rows kept together.
template <Scalar T>
[[nodiscard]] DistributedMatrix<T> scatter(
    const Communicator& ranks, const Matrix<T>* whole, const Device& device, int block_size = 1);

/// Shares out the vector that rank 0 gives in the original order.
template <Scalar T>
[[nodiscard]] Vector<T> scatter(
    const Partition& rows, const Vector<T>* whole, const Device& device);

/// The whole vector in the original order, on the CPU of rank 0 alone.
template <Scalar T>
[[nodiscard]] std::optional<Vector<T>> gather(const Partition& rows, const Vector<T>& own);

/// y = alpha A x + beta y, for any number of columns. With beta = 0, y is not read.
template <Scalar T>
void multiply(
    Given<T> alpha, Given<DistributedView<T>> A, const Vector<T>& x, Given<T> beta, Vector<T>& y);

/// y = A x
template <Scalar T>
void multiply(Given<DistributedView<T>> A, const Vector<T>& x, Vector<T>& y) {
  multiply<T>(1, A, x, 0, y);
}

/// Those of `sparsa/vector.hpp`, over the items of all ranks.
template <Scalar T>
[[nodiscard]] T dot(const Communicator& ranks, const Vector<T>& x, const Vector<T>& y);

template <Scalar T>
[[nodiscard]] Real<T> norm(const Communicator& ranks, const Vector<T>& x, Norm kind = Norm::two);

}  // namespace sparsa
