// The process's device and ranks, and Sparsa's options among PETSc's.
#pragma once

#include "boundary.hpp"

namespace sparsa::petsc {

using Words = std::vector<std::string>;

/// Reads `-sparsa_device` and shares out the cores. Every rank calls it once, first.
void start_up();

[[nodiscard]] const Device& device();

/// Whether that device is the GPU and stream of a PETSc with CUDA.
[[nodiscard]] bool shares_petscs_stream();

/// -sparsa_gpu_values. It is no default, as some of PETSc's routines then read stale host values.
[[nodiscard]] bool keeps_values_on_gpu();

/// Every rank of the object calls it.
[[nodiscard]] Communicator ranks_of(PetscObject of);

/// The options under the object's prefix and then `scope`, that go on with one of `families`. They
/// are returned without those two prefixes, and marked as used.
[[nodiscard]] Words options_of(
    PetscObject of, std::span<const std::string_view> families, std::string_view scope = "");

/// All those under `-sparsa_`.
[[nodiscard]] Words own_options_of(PetscObject of);

/// The storage formats of a matrix.
[[nodiscard]] Options formats_of(Mat A);

}  // namespace sparsa::petsc
