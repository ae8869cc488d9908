// The GPU's symbolic phase, all in shared memory. What either way finds does not depend on the
// order of its atomics.
#pragma once

#include "product/cuda/walks.cuh"

namespace sparsa::detail::cuda {

/// For rows of bounded size. Listing also fills in their maps.
void find_by_hash(
    const Gpu& gpu, const ProductRows& rows, const Bin& bin, Index* columns, const SlotView& map);

/// Counts those of a bin's rows that fit a small table, whatever their bounds.
void count_if_short(const Gpu& gpu, const ProductRows& rows, const Bin& bin);

}  // namespace sparsa::detail::cuda
