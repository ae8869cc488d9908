// With -sparsa_gpu_values, aijsparsa is built on aijcusparse, whose COO assembly, scaling and sums
// leave the values on the GPU.
#pragma once

#include "boundary.hpp"

namespace sparsa::petsc {

/// Makes a plain AIJ matrix an aijcusparse one, in place.
void add_gpu_arrays(Mat A);

/// Whether a sequential matrix can keep its values on Sparsa's GPU.
[[nodiscard]] bool has_gpu_arrays(Mat A);

}  // namespace sparsa::petsc
