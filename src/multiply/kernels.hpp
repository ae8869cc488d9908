// The two kernels that each back end has for whole columns, and the row arithmetic that they share.
#pragma once

#include "multiply/balanced_rows.hpp"
#include "multiply/slice_values.hpp"

namespace sparsa::detail {

/// z = alpha A x + beta y for one column, and then *dot = w^H z if `dot` is set.
template <Scalar T>
struct Operands {
  using N = Number<T>;

  const N* x;
  N* z;
  N alpha = 1;
  N beta = 0;
  const N* y = nullptr;  ///< Null drops its term.
  const N* w = nullptr;
  Wide<T>* dot = nullptr;
  bool adds_x = false;  ///< Makes it a smoother's step. It needs a y, and x shaped like z.

  /// What a row comes to, given its sum in A x.
  [[nodiscard]] SPARSA_SHARED N result(Offset row, N sum) const {
    // Not a product with 1: in complex numbers that turns an Inf into a NaN.
    N total = alpha == N{1} ? sum : alpha * sum;
    if (y == nullptr) return total;
    total += beta * y[row];
    return adds_x ? total + x[row] : total;
  }

  /// Returns what it stored.
  SPARSA_SHARED N store(Offset row, N sum) const { return z[row] = result(row, sum); }

  /// For a second pass, which adds its terms to those that z has.
  [[nodiscard]] Operands adding() const { return {x, z, alpha, 1, z}; }
};

/// The distances between the items of a dense block.
struct Steps {
  Offset row = 1;
  Offset column = 0;

  [[nodiscard]] SPARSA_SHARED Offset at(Offset i, Offset j) const { return i * row + j * column; }
};

/// The same for several columns, of which only a single one may ask for a dot product.
template <Scalar T>
struct BlockOperands {
  Operands<T> first;
  Index columns = 1;
  Steps x{};
  Steps z{};  ///< And of y.

  [[nodiscard]] bool has_whole_columns() const { return x.row == 1 && z.row == 1; }

  [[nodiscard]] BlockOperands part(Offset column, Index count = 1) const {
    BlockOperands rest{first, count, x, z};
    if (count == 0) return rest;
    rest.first.x += x.at(0, column);
    rest.first.z += z.at(0, column);
    if (first.y != nullptr) rest.first.y += z.at(0, column);
    return rest;
  }
};

/// The zeros that pad slices turn an Inf or NaN in x into a NaN, even in a row that does not use
/// it. So a row that comes out as NaN is summed again from the CSR arrays, which costs the others
/// one comparison.
template <class N>
SPARSA_SHARED N sum_without_padding(const CsrView<N>& A, Offset row_limit, const N* x, Offset row) {
  N sum{};
  if (A.length(row) > row_limit) return sum;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (Offset entry = A.offsets[row]; entry < A.offsets[row + 1]; ++entry) {
    sum += A.values[entry] * x[A.columns[entry]];
  }
  return sum;
}

// `multiply_slices` finishes every row, with a sum of zero for those that it leaves out.
// `multiply_balanced` finishes the scheduled rows; it takes a dot product only if none is cut and
// no column is hot.

namespace cpu {
template <Scalar T>
void multiply_slices(
    const CsrView<Number<T>>& A, const SliceView<Number<T>>& slices, const BlockOperands<T>& block);

template <Scalar T>
void multiply_balanced(
    const CsrView<Number<T>>& A, const BalancedView& schedule, const Operands<T>& operands);
}  // namespace cpu

namespace cuda {
template <Scalar T>
void multiply_slices(const Device& device, const CsrView<Number<T>>& A,
    const SliceView<Number<T>>& slices, const Operands<T>& operands);

template <Scalar T>
void multiply_balanced(const Device& device, const CsrView<Number<T>>& A,
    const BalancedView& schedule, const Operands<T>& operands);
}  // namespace cuda

}  // namespace sparsa::detail
