#include "matrix/transpose.hpp"

#include <bit>

#include "backend/log.hpp"
#include "backend/patterns.hpp"
#include "matrix/cpu/transpose.hpp"

namespace sparsa::detail {
namespace {

/// A stable sort by column leaves each column's rows ascending. The row rides in the key's top
/// half, and the entry's rank within it in the bits that the column leaves, if it fits.
Buffer<Offset> sort_by_column(const Device& device, PatternView A, Offset* offset, Index* column) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(A.cols)));
  const Offset too_far = (Offset{1} << (32 - bits)) - 1;
  Buffer<std::uint64_t> keys(device, A.nnz);
  std::uint64_t* unsorted = keys.data();
  for_each_item(device, A.by_rows(), SPARSA_KERNEL((Index row, Offset entry), {
    const Offset rank = std::min(entry - A.offsets[row], too_far);
    unsorted[entry] = Offset{row} << 32 | rank << bits | A.columns[entry];
  }));
  if (A.nnz > 0) {
    Buffer<std::uint64_t> spare(device, A.nnz);
    if (device.context().sort({unsorted, nullptr}, {spare.data(), nullptr}, A.nnz, bits).keys !=
        unsorted)
      keys = std::move(spare);
  }

  Buffer<Offset> sources(device, A.nnz);
  Offset* source = sources.data();
  std::uint64_t* sorted = keys.data();
  const auto unpack = SPARSA_KERNEL((Offset i), {
    const auto key = static_cast<Offset>(sorted[i]);
    const auto row = static_cast<Index>(key >> 32);
    const Offset rank = key >> bits & too_far;
    const Offset its_column = key & ((Offset{1} << bits) - 1);
    column[i] = row;
    sorted[i] = its_column;
    source[i] = rank < too_far ? A.offsets[row] + rank : A.find(row, its_column);
  });
  for_each(device, A.nnz, unpack, 2);
  for_each(device, Offset{A.cols} + 1, SPARSA_KERNEL((Offset row), {
    offset[row] = lower_bound(sorted, 0, A.nnz, static_cast<std::uint64_t>(row));
  }));
  return sources;
}

}  // namespace

Transposition::Transposition(const Pattern& original) : sources(original.device()) {
  const Device& device = original.device();
  const Logged logged("MatTranspose", device);
  const PatternView A = original.view();
  Buffer<Offset> offsets(device, Offset{A.cols} + 1);
  Buffer<Index> columns(device, A.nnz);
  if (device.is_cuda()) {
    sources = sort_by_column(device, A, offsets.data(), columns.data());
  } else {
    sources = Buffer<Offset>(device, A.nnz);
    cpu::transpose_pattern(A, offsets.data(), columns.data(), sources.data());
  }
  pattern =
      std::make_shared<Pattern>(Shape{A.cols, A.rows}, std::move(offsets), std::move(columns));
}

template <Scalar T>
void transpose_values(const Transposition& transposition, Op op, const T* original, T* transposed) {
  const Offset* source = transposition.sources.data();
  const auto* from = reinterpret_cast<const Number<T>*>(original);
  auto* to = reinterpret_cast<Number<T>*>(transposed);
  for_each(transposition.sources.device(), transposition.sources.size(), SPARSA_KERNEL((Offset i), {
    to[i] = op == Op::adjoint ? conj(from[source[i]]) : from[source[i]];
  }));
}

namespace {

template <Scalar T>
struct Transposed final : Derived<T> {
  Transposed(const MatrixState<T>& A, Op how)
      : transposition(*A.pattern), op(how), matrix(unset_matrix<T>(transposition.pattern)) {
    matrix.set_layout(A.layout());
  }

  void refresh(const T* values) override {
    const Logged logged(
        "MatTransposeRefresh", matrix.device(), {.bytes = 2.0 * sizeof(T) * matrix.nnz()});
    transpose_values(transposition, op, values, matrix.write_values(Side::device).data());
  }

  Transposition transposition;
  Op op;
  Matrix<T> matrix;
};

}  // namespace

template <Scalar T>
MatrixState<T>& oriented(MatrixState<T>& A, Op op) {
  if (op == Op::plain) return A;
  if (!is_complex<T>) op = Op::transpose;
  const DerivedKey key{DerivedKey::Purpose::transpose, static_cast<int>(op)};
  return *A.template derive<Transposed<T>>(key, [&] {
             return std::make_shared<Transposed<T>>(A, op);
           })->matrix.state();
}

SPARSA_INSTANTIATE(transpose_values);
SPARSA_INSTANTIATE(oriented);

}  // namespace sparsa::detail
