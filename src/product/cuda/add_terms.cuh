// The GPU's numeric phase. Sums are kept in shared memory and added in an order that the patterns
// of A and B alone decide.
#pragma once

#include "product/cuda/walks.cuh"

namespace sparsa::detail::cuda {

template <Scalar T>
void add_long_rows(const Gpu& gpu, const ProductRows& rows, const Bin& bin,
    const ProductValues<Number<T>>& values);

}  // namespace sparsa::detail::cuda
