// The matrix type aijsparsa: PETSc's AIJ, which keeps the entries, with Sparsa's multiplies.
#include <petsc/private/matimpl.h>

#include "array.hpp"
#include "cusparse.hpp"
#include "mirror.hpp"
#include "settings.hpp"
#include "types.hpp"

namespace sparsa::petsc {
namespace {

/// PETSc's own, each the same for every matrix that has it replaced.
PetscErrorCode (*inherited_assembly)(Mat, MatAssemblyType) = nullptr;
PetscErrorCode (*inherited_duplicate)(Mat, MatDuplicateOption, Mat*) = nullptr;
PetscErrorCode (*inherited_bind)(Mat, PetscBool) = nullptr;

void multiply_into(Mat A, Op op, Vec x, T beta, Vec y) {
  const Mirror& mirror = Mirror::of(A);
  with_arrays(x, y, beta == T{} ? Use::write : Use::update,
      [&](const Vector<T>& in, Vector<T>& out) { mirror.multiply(op, in, beta, out); });
}

template <Op How>
PetscErrorCode multiply(Mat A, Vec x, Vec y) {
  return guarded([&] { multiply_into(A, How, x, 0, y); });
}

template <Op How>
PetscErrorCode multiply_add(Mat A, Vec x, Vec y, Vec z) {
  return guarded([&] {
    check(VecCopy(y, z));
    multiply_into(A, How, x, 1, z);
  });
}

void take_over(Mat A);

/// PETSc makes the blocks anew in many places, each of which ends with an assembly.
void take_over_blocks(Mat A) {
  for (Mat block : blocks_of(A)) {
    const bool is_of_base = keeps_values_on_gpu() && type_of(block) == MATSEQAIJCUSPARSE;
    if (is_of_base || type_of(block) == MATSEQAIJ) take_over(block);
  }
}

PetscErrorCode end_assembly(Mat A, MatAssemblyType type) {
  return guarded([&] {
    check(inherited_assembly(A, type));
    if (type == MAT_FINAL_ASSEMBLY) take_over_blocks(A);
  });
}

// These two of aijcusparse's put its own operations back.

PetscErrorCode duplicate(Mat A, MatDuplicateOption values, Mat* result) {
  return guarded([&] {
    check(inherited_duplicate(A, values, result));
    take_over(*result);
  });
}

PetscErrorCode bind_to_cpu(Mat A, PetscBool is_bound) {
  return guarded([&] {
    check(inherited_bind(A, is_bound));
    take_over(A);
  });
}

PetscErrorCode convert(Mat A, MatType /*type*/, MatReuse reuse, Mat* result) {
  return guarded([&] {
    if (reuse == MAT_REUSE_MATRIX) return check(MatCopy(A, *result, SAME_NONZERO_PATTERN));
    if (reuse == MAT_INITIAL_MATRIX) check(MatDuplicate(A, MAT_COPY_VALUES, result));
    take_over(*result);
  });
}

void take_over(Mat A) {
  const bool is_parallel = is_mpi_aij(A);
  const std::string type = is_parallel ? mpi_type : seq_type;
  const std::string base = is_parallel ? MATMPIAIJ : MATSEQAIJ;
  const std::string converter = "MatConvert_" + base + "_" + type + "_C";
  check(PetscObjectComposeFunction(object(A), converter.c_str(), convert));
  if (keeps_values_on_gpu() && type_of(A) == base) add_gpu_arrays(A);
  if (type_of(A) == MATSEQAIJCUSPARSE && A->ops->duplicate != duplicate) {
    inherited_duplicate = std::exchange(A->ops->duplicate, duplicate);
    inherited_bind = std::exchange(A->ops->bindtocpu, bind_to_cpu);
  }
  take_over_products(A, type);
  check(PetscObjectChangeTypeName(object(A), type.c_str()));

  A->ops->mult = multiply<Op::plain>;
  A->ops->multtranspose = multiply<Op::transpose>;
  A->ops->multhermitiantranspose = multiply<Op::adjoint>;
  A->ops->multadd = multiply_add<Op::plain>;
  A->ops->multtransposeadd = multiply_add<Op::transpose>;
  A->ops->multhermitiantransposeadd = multiply_add<Op::adjoint>;
#if defined(PETSC_HAVE_CUDA)
  if (device().is_cuda()) check(MatSetVecType(A, VECCUDA));
#endif
  if (!is_parallel) return;
  inherited_assembly = std::exchange(A->ops->assemblyend, end_assembly);
  if (A->assembled == PETSC_TRUE) take_over_blocks(A);
}

PetscErrorCode create(Mat A, MatType base) {
  return guarded([&] {
    check(MatSetType(A, base));
    take_over(A);
  });
}

}  // namespace

void register_mat() {
  check(MatInitializePackage());
  check(MatRegisterRootName("aijsparsa", seq_type, mpi_type));
  check(MatRegister(seq_type, [](Mat A) { return create(A, MATSEQAIJ); }));
  check(MatRegister(mpi_type, [](Mat A) { return create(A, MATMPIAIJ); }));
}

}  // namespace sparsa::petsc
