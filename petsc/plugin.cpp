// What `-dll_append libsparsa_petsc.so` calls. PETSc derives the name from the file's.
#include "settings.hpp"
#include "types.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] PetscErrorCode PetscDLLibraryRegister_sparsa_petsc() {
  using namespace sparsa::petsc;
  return guarded([] {
    start_up();
    register_mat();
    register_factor();
    register_pc();
    register_ksp();
    register_copy_event();
  });
}
