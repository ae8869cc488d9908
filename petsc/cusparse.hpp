// With a CUDA build of PETSc, aijsparsa is built on aijcusparse, whose COO assembly, scaling and
// sums leave the values on the GPU.
#pragma once

#include "boundary.hpp"

namespace sparsa::petsc {

/// Not with a debugging PETSc, which refuses aijcusparse's operations to a type of another name.
[[nodiscard]] bool builds_on_cusparse();

/// Whose a matrix's arrays are. Values that may be the program's must go on changing on the host.
enum class Arrays : std::uint8_t { petscs, maybe_the_programs };

/// Makes a plain AIJ matrix an aijcusparse one, in place.
void add_gpu_arrays(Mat A, Arrays arrays);

/// Whether a sequential matrix can keep its values on Sparsa's GPU.
[[nodiscard]] bool has_gpu_arrays(Mat A);

}  // namespace sparsa::petsc
