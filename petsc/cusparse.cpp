#include "cusparse.hpp"

#include <petsc/private/matimpl.h>

#include <map>

#include "mirror.hpp"
#include "settings.hpp"
#include "types.hpp"

namespace sparsa::petsc {
namespace {

template <class Function = void (*)()>
Function composed(Mat A, const std::string& name) {
  Function function = nullptr;
  check(PetscObjectQueryFunction(object(A), name.c_str(), &function));
  return function;
}

}  // namespace

bool builds_on_cusparse() {
  return PETSC_VERSION_GE(3, 24, 0) && PetscDefined(USE_DEBUG) == 0 && shares_petscs_stream();
}

void add_gpu_arrays(Mat A, Arrays arrays) {
  // PETSc would empty a block that has any other type.
  for (Mat block : blocks_of(A)) {
    if (type_of(block) == MATSEQAIJ) add_gpu_arrays(block, arrays);
    check(PetscObjectChangeTypeName(object(block), MATSEQAIJCUSPARSE));
  }
  const _MatOps plain = *A->ops;
  std::map<std::string, void (*)()> kept{{"MatMPIAIJGetLocalMatMerge_C", nullptr}};
  const bool stays_on_host = arrays == Arrays::maybe_the_programs;
  for (const char* name : {"MatSetPreallocationCOO_C", "MatSetValuesCOO_C"}) {
    if (stays_on_host) kept[name] = composed(A, name);
  }

  const std::string from(type_of(A));
  const std::string to = from + "cusparse";
  using Converter = PetscErrorCode (*)(Mat, MatType, MatReuse, Mat*);
  check(composed<Converter>(A, "MatConvert_" + from + "_" + to + "_C")(
      A, to.c_str(), MAT_INPLACE_MATRIX, &A));

  for (const auto& [name, function] : kept)
    check(PetscObjectComposeFunction(object(A), name.c_str(), function));
  A->ops->setfromoptions = plain.setfromoptions;
  A->ops->productsetfromoptions = plain.productsetfromoptions;
  A->ops->setup = plain.setup;  // That of 3.24's MPI type misaligns complex values, and crashes.
  if (!stays_on_host) return;
  A->ops->scale = plain.scale;
  A->ops->axpy = plain.axpy;
  A->ops->zeroentries = plain.zeroentries;
}

bool has_gpu_arrays(Mat A) {
  const bool is_of_cusparse =
      type_of(A) == MATSEQAIJCUSPARSE || (type_of(A) == seq_type && builds_on_cusparse());
  return is_of_cusparse && shares_petscs_stream() && get(MatBoundToCPU, A) == PETSC_FALSE;
}

}  // namespace sparsa::petsc
