// Finding, storing and shifting the diagonal entries.
#include "matrix/diagonal.hpp"

#include "backend/fail.hpp"
#include "backend/log.hpp"
#include "backend/ordering.hpp"
#include "backend/patterns.hpp"
#include "matrix/state.hpp"
#include "sparsa/matrix_ops.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// Over `count` rows: the listed ones, or the first if the list is null.
void refuse_absent_diagonal(
    const Pattern& pattern, IndexView listed, Offset count, std::string_view operation) {
  const PatternView A = pattern.view();
  const First absent = reduce(pattern.device(), count, SPARSA_KERNEL((Offset i), {
    const Offset row = listed.data != nullptr ? listed[i] : i;
    return First::where(A.find(row, row) < 0, row);
  }));
  if (!absent.found()) return;
  if (absent.position >= A.cols) {
    fail("{}: row {} of a {} x {} matrix has no diagonal entry", operation, absent.position, A.rows,
        A.cols);
  }
  fail("{}: row {} stores no diagonal entry; with_diagonal(A) gives a copy that stores them all",
      operation, absent.position);
}

}  // namespace

std::shared_ptr<const Pattern> detail::pattern_with_diagonal(
    std::shared_ptr<const Pattern> original) {
  const Device& device = original->device();
  const PatternView A = original->view();
  Buffer<Offset> added_before(device, Offset{A.rows} + 1);
  Offset* added = added_before.data();
  for_each(device, A.rows,
      SPARSA_KERNEL((Offset row), { added[row] = row < A.cols && A.find(row, row) < 0 ? 1 : 0; }));
  const Offset additions = counts_to_offsets(added_before);
  if (additions == 0) return original;

  Buffer<Offset> offsets(device, Offset{A.rows} + 1);
  Buffer<Index> columns(device, A.nnz + additions);
  Offset* offset = offsets.data();
  Index* column = columns.data();
  for_each_item(device, A.by_rows(), SPARSA_KERNEL((Index row, Offset e), {
    column[e + added[A.columns[e] < row ? row : row + 1]] = A.columns[e];
  }));
  for_each(device, offsets.size(), SPARSA_KERNEL((Offset row), {
    offset[row] = A.offsets[row] + added[row];
    if (row == A.rows || added[row + 1] == added[row]) return;
    const Offset place = lower_bound(A.columns, A.offsets[row], A.offsets[row + 1], row);
    column[place + added[row]] = static_cast<Index>(row);
  }));
  return std::make_shared<Pattern>(original->shape(), std::move(offsets), std::move(columns));
}

void detail::require_diagonal(
    const Pattern& pattern, const IndexList& rows, std::string_view operation) {
  refuse_absent_diagonal(pattern, rows.view(), rows.size(), operation);
}

template <Scalar T>
Matrix<T> with_diagonal(const Matrix<T>& A) {
  const Logged logged("MatWithDiagonal", A.device());
  const auto pattern = pattern_with_diagonal(A.state()->pattern);
  Matrix<T> B = unset_matrix<T>(pattern);
  B.set_values(A);
  B.set_layout(A.layout());
  return B;
}

template <Scalar T>
void shift(Matrix<T>& A, Given<T> s) {
  const Logged logged("MatShift", A.device());
  const Index count = std::min(A.rows(), A.cols());
  refuse_absent_diagonal(*A.state()->pattern, {}, count, "shift");
  const PatternView pattern = pattern_of(A);
  const auto values = A.update_values(Side::device);
  auto* a = numbers(values);
  const auto amount = number(s);
  for_each(A.device(), count, SPARSA_KERNEL((Offset i), { a[pattern.find(i, i)] += amount; }));
}

SPARSA_INSTANTIATE(with_diagonal);
SPARSA_INSTANTIATE(shift);

}  // namespace sparsa
