// What the plugin registers with PETSc, each in the file of its name.
#pragma once

#include "boundary.hpp"

namespace sparsa::petsc {

inline constexpr const char* seq_type = "seqaijsparsa";
inline constexpr const char* mpi_type = "mpiaijsparsa";

void register_mat();
void register_factor();
void register_pc();
void register_ksp();
void register_copy_event();  ///< In array.cpp.

/// Makes Sparsa compute the products of an AIJ matrix, before its type is renamed to `type`.
void take_over_products(Mat A, const std::string& type);

}  // namespace sparsa::petsc
