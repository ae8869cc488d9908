// Multiplying by several columns at once, so that the matrix is read once for all of them.
#pragma once

#include "multiply/kernels.hpp"

namespace sparsa::detail {

/// Finishes every row, with a sum of zero for those that the slices leave out.
template <Scalar T>
void multiply_block(const Device& device, const CsrView<Number<T>>& A,
    const SliceView<Number<T>>& slices, const BlockOperands<T>& block);

/// The columns for which each piece of a long row keeps a sum at one time.
inline constexpr Index piece_columns = 32;

/// Finishes the scheduled rows. `piece_sums` is workspace for `piece_columns` sums of each piece.
template <Scalar T>
void multiply_block(const CsrView<Number<T>>& A, const BalancedRows& rows,
    const Buffer<Number<T>>& piece_sums, const BlockOperands<T>& block);

namespace cuda {
/// The same in one kernel, by the schedule's packs.
template <Scalar T>
void multiply_packs(const CsrView<Number<T>>& A, const BalancedView& schedule,
    const Buffer<Number<T>>& piece_sums, const BlockOperands<T>& block);
}  // namespace cuda

}  // namespace sparsa::detail
