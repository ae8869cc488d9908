#pragma once

#include "matrix/pattern.hpp"

namespace sparsa::detail::cpu {

/// Fills in the pattern of A's transpose, and where each of its entries is in A.
void transpose_pattern(const PatternView& A, Offset* offsets, Index* columns, Offset* sources);

}  // namespace sparsa::detail::cpu
