// The values of a sequential AIJ matrix. With a CUDA build of PETSc, the newest may be on the GPU.
#pragma once

#include "boundary.hpp"

namespace sparsa::petsc {

[[nodiscard]] bool has_newest_on_gpu(Mat A);

/// From wherever they are newest, to a matrix of the same pattern.
void load_values(Mat from, Matrix<T>& to);

/// Leaves them on the `preferred` side, if `to` has one on Sparsa's device.
void store_values(const Matrix<T>& from, Mat to, Side preferred);

}  // namespace sparsa::petsc
