#include "cusparse.hpp"

#include <petsc/private/matimpl.h>

#include "mirror.hpp"
#include "settings.hpp"

namespace sparsa::petsc {
namespace {

template <class Function = void (*)()>
Function composed(Mat A, const std::string& name) {
  Function function = nullptr;
  check(PetscObjectQueryFunction(object(A), name.c_str(), &function));
  return function;
}

/// Under whatever name.
bool is_of_cusparse(Mat A) { return composed(A, "MatCUSPARSESetFormat_C") != nullptr; }

}  // namespace

void add_gpu_arrays(Mat A) {
  // PETSc would empty a block that has any other type.
  for (Mat block : blocks_of(A)) {
    if (!is_of_cusparse(block)) {
      check(MatConvert(block, MATSEQAIJ, MAT_INPLACE_MATRIX, &block));
      add_gpu_arrays(block);
    }
    check(PetscObjectChangeTypeName(object(block), MATSEQAIJCUSPARSE));
  }
  const _MatOps plain = *A->ops;
  const std::string from(type_of(A));
  const std::string to = from + "cusparse";
  using Converter = PetscErrorCode (*)(Mat, MatType, MatReuse, Mat*);
  check(composed<Converter>(A, "MatConvert_" + from + "_" + to + "_C")(
      A, to.c_str(), MAT_INPLACE_MATRIX, &A));

  // These would make matrices of cuSPARSE's formats and products.
  check(PetscObjectComposeFunction(object(A), "MatMPIAIJGetLocalMatMerge_C", nullptr));
  A->ops->setfromoptions = plain.setfromoptions;
  A->ops->productsetfromoptions = plain.productsetfromoptions;
  A->ops->setup = plain.setup;  // That of 3.24's MPI type misaligns complex values, and crashes.
}

bool has_gpu_arrays(Mat A) {
  return shares_petscs_stream() && is_of_cusparse(A) && get(MatBoundToCPU, A) == PETSC_FALSE;
}

}  // namespace sparsa::petsc
