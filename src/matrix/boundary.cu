// Dirichlet boundary conditions on a fixed pattern.
#include "backend/log.hpp"
#include "backend/patterns.hpp"
#include "matrix/checks.hpp"
#include "matrix/diagonal.hpp"
#include "matrix/state.hpp"
#include "sparsa/matrix_ops.hpp"

namespace sparsa {

using namespace detail;

namespace {

enum class Zeroing : std::uint8_t { rows, rows_and_columns };

/// The unknowns with given values, as kernels see them.
struct Fixed {
  const int* marks;
  Zeroing zeroing;

  [[nodiscard]] SPARSA_SHARED bool row(Offset i) const { return marks[i] != 0; }
  [[nodiscard]] SPARSA_SHARED bool column(Offset j) const {
    return zeroing == Zeroing::rows_and_columns && marks[j] != 0;
  }
};

/// One for each listed row, however often it is listed, and zero for the others.
Buffer<int> marks_of(const Device& device, Index rows, IndexView listed, Offset count) {
  auto marks = Buffer<int>::zeros(device, rows);
  int* mark = marks.data();
  for_each(device, count, SPARSA_KERNEL((Offset i), { raise_flags(mark[listed[i]], 1); }));
  return marks;
}

/// Corrects one column of b, from the values that the matrix has before it is zeroed.
template <class N>
void correct(
    const Device& device, PatternView A, const N* a, Fixed fixed, N diagonal, const N* x, N* b) {
  if (fixed.zeroing == Zeroing::rows_and_columns) {
    reduce_segments(device, A.by_rows(),
        SPARSA_KERNEL((Index /*row*/, Offset e),
            { return fixed.column(A.columns[e]) ? a[e] * x[A.columns[e]] : N(0); }),
        SPARSA_KERNEL((Index row, N known), { b[row] -= known; }));
  }
  for_each(device, A.rows, SPARSA_KERNEL((Offset row), {
    if (fixed.row(row)) b[row] = diagonal * x[row];
  }));
}

template <class N>
void zero_entries(const Device& device, PatternView A, N* a, Fixed fixed, N diagonal) {
  for_each_item(device, A.by_rows(), SPARSA_KERNEL((Index row, Offset e), {
    if (fixed.row(row) || fixed.column(A.columns[e])) a[e] = A.columns[e] == row ? diagonal : N(0);
  }));
}

/// x and b are both null, or neither is.
template <Scalar T>
void impose(
    Zeroing zeroing, Matrix<T>& A, Indices rows, T diagonal, const Vector<T>* x, Vector<T>* b) {
  const Device& device = A.device();
  const bool only_rows = zeroing == Zeroing::rows;
  const std::string_view operation = only_rows ? "zero_rows" : "zero_rows_and_columns";
  const Logged logged(only_rows ? "MatZeroRows" : "MatZeroRowsColumns", device);
  if (!only_rows || b != nullptr) require_shape(A.shape(), {A.rows(), A.rows()}, operation, "A");
  if (b != nullptr) {
    require_fit(*b, {A.rows(), b->cols()}, device, operation, "b");
    require_fit(*x, b->shape(), device, operation, "x");
    require_apart(*x, *b, operation, "x and b");
  }
  const IndexList listed(device, rows, A.rows(), {operation, "rows"});
  if (diagonal != T{}) require_diagonal(*A.state()->pattern, listed, operation);
  const Buffer<int> marks = marks_of(device, A.rows(), listed.view(), rows.size);
  const Fixed fixed{marks.data(), zeroing};

  const auto values = A.update_values(Side::device);
  if (b != nullptr) {
    const auto given = x->read(Side::device);
    const auto right = b->update(Side::device);
    for (Offset first = 0; first < b->size(); first += A.rows()) {
      correct(device, pattern_of(A), numbers(values), fixed, number(diagonal),
          numbers(given) + first, numbers(right) + first);
    }
  }
  zero_entries(device, pattern_of(A), numbers(values), fixed, number(diagonal));
}

}  // namespace

template <Scalar T>
void zero_rows(Matrix<T>& A, Indices rows, Given<T> diagonal) {
  impose<T>(Zeroing::rows, A, rows, diagonal, nullptr, nullptr);
}

template <Scalar T>
void zero_rows(Matrix<T>& A, Indices rows, Given<T> diagonal, const Vector<T>& x, Vector<T>& b) {
  impose(Zeroing::rows, A, rows, diagonal, &x, &b);
}

template <Scalar T>
void zero_rows_and_columns(Matrix<T>& A, Indices rows, Given<T> diagonal) {
  impose<T>(Zeroing::rows_and_columns, A, rows, diagonal, nullptr, nullptr);
}

template <Scalar T>
void zero_rows_and_columns(
    Matrix<T>& A, Indices rows, Given<T> diagonal, const Vector<T>& x, Vector<T>& b) {
  impose(Zeroing::rows_and_columns, A, rows, diagonal, &x, &b);
}

#define SPARSA_INSTANTIATE_ZEROING(T)                                               \
  template void zero_rows<T>(Matrix<T>&, Indices, T);                               \
  template void zero_rows<T>(Matrix<T>&, Indices, T, const Vector<T>&, Vector<T>&); \
  template void zero_rows_and_columns<T>(Matrix<T>&, Indices, T);                   \
  template void zero_rows_and_columns<T>(Matrix<T>&, Indices, T, const Vector<T>&, Vector<T>&)
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_ZEROING);

}  // namespace sparsa
