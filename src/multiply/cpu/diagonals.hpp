// New values for the diagonals on the CPU. It goes along each, where a GPU's thread goes across
// all.
#pragma once

#include "multiply/slices.hpp"
#include "multiply/stored_diagonals.hpp"

namespace sparsa::detail::cpu {

template <class N>
void gather_diagonals(const PatternView& A, const N* csr_values, const Slices& layout, N* values);

/// Raises the flags of each diagonal below the main one.
template <class N>
void compare_with_mirrors(Index rows, StoredDiagonals stored, const N* values, int* mismatches);

}  // namespace sparsa::detail::cpu
