// A distributed matrix from its blocks, and its values.
#include "backend/patterns.hpp"
#include "distributed/state.hpp"
#include "matrix/checks.hpp"

namespace sparsa {
namespace detail {
namespace {

Buffer<Index> rows_of_entries(const Device& device, PatternView pattern) {
  Buffer<Index> rows(device, pattern.nnz);
  Index* row_of = rows.data();
  for_each_item(device, pattern.by_rows(),
      SPARSA_KERNEL((Index row, Offset entry), { row_of[entry] = row; }));
  return rows;
}

void check_ghosts(std::span<const Offset> ghosts, const Partition& cols) {
  for (Offset j = 0; j < std::ssize(ghosts); ++j) {
    const Offset column = ghosts[j];
    if (column < 0 || column >= cols.total() || cols.owns(column)) {
      fail("DistributedMatrix: ghosts[{}] is {}, but must be another rank's among the {} columns",
          j, column, cols.total());
    }
    if (j > 0 && column <= ghosts[j - 1]) {
      fail("DistributedMatrix: ghosts[{}] is {}, but must be above the {} before it", j, column,
          ghosts[j - 1]);
    }
  }
}

}  // namespace

template <Scalar T>
Distributed<T>::Distributed(Partition own_rows, Partition own_cols, Matrix<T> inner,
    Matrix<T> outer, std::vector<Offset> outer_columns)
    : rows(std::move(own_rows)),
      cols(std::move(own_cols)),
      diagonal(std::move(inner)),
      off_diagonal(std::move(outer)),
      ghosts(std::move(outer_columns)),
      nnz(sum_over(ranks(), diagonal.nnz() + off_diagonal.nnz())),
      halo(cols, ghosts, device()),
      outer_rows(rows_of_entries(device(), pattern_of(off_diagonal))),
      running(device(), std::array{Running{}}) {}

SPARSA_INSTANTIATE_CLASS(Distributed);

}  // namespace detail

using namespace detail;

template <Scalar T>
DistributedMatrix<T>::DistributedMatrix(const Communicator& ranks, Matrix<T> diagonal,
    Matrix<T> off_diagonal, std::vector<Offset> ghosts) {
  Partition rows(ranks, diagonal.rows());
  Partition cols(ranks, diagonal.cols());
  ranks.together([&] {
    require_shape(off_diagonal.shape(), {diagonal.rows(), std::ssize(ghosts)}, "DistributedMatrix",
        "the off-diagonal block");
    require_same_device(diagonal.device(), off_diagonal.device(), "DistributedMatrix");
    check_ghosts(ghosts, cols);
  });
  state_ = in_step(ranks, [&] {
    return std::make_shared<Distributed<T>>(std::move(rows), std::move(cols), std::move(diagonal),
        std::move(off_diagonal), std::move(ghosts));
  });
}

template <Scalar T>
const Partition& DistributedMatrix<T>::rows() const {
  return state_->rows;
}

template <Scalar T>
const Partition& DistributedMatrix<T>::cols() const {
  return state_->cols;
}

template <Scalar T>
Offset DistributedMatrix<T>::nnz() const {
  return state_->nnz;
}

template <Scalar T>
Matrix<T>& DistributedMatrix<T>::diagonal_block() {
  return state_->diagonal;
}

template <Scalar T>
const Matrix<T>& DistributedMatrix<T>::diagonal_block() const {
  return state_->diagonal;
}

template <Scalar T>
Matrix<T>& DistributedMatrix<T>::off_diagonal_block() {
  return state_->off_diagonal;
}

template <Scalar T>
const Matrix<T>& DistributedMatrix<T>::off_diagonal_block() const {
  return state_->off_diagonal;
}

template <Scalar T>
std::span<const Offset> DistributedMatrix<T>::ghosts() const {
  return state_->ghosts;
}

template <Scalar T>
void DistributedMatrix<T>::set_values(std::span<const T> values) {
  if (!state_->input) fail("set_values: the matrix was made from blocks, so set those of each");
  const Offset count = state_->input->count;
  if (std::ssize(values) != count)
    fail("set_values: values has {} items, but this rank gave from_csr {}", values.size(), count);
  const Staged<T> given(device(), values);
  Buffer<T> parted(device(), count);
  const auto* in = reinterpret_cast<const Number<T>*>(given.data());
  Number<T>* out = numbers(parted);
  const Offset* place = state_->input->outer_places.data();
  const Offset outer = state_->input->outer_places.size();
  for_each(device(), count, SPARSA_KERNEL((Offset i), {
    const Offset before = lower_bound(place, 0, outer, i);
    out[before < outer && place[before] == i ? count - outer + before : i - before] = in[i];
  }));
  diagonal_block().set_values(parted.span().first(count - outer));
  off_diagonal_block().set_values(parted.span().last(outer));
}

SPARSA_INSTANTIATE_CLASS(DistributedMatrix);

}  // namespace sparsa
