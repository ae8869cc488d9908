// The matrix type aijsparsa: PETSc's AIJ, which keeps the entries, with Sparsa's multiplies.
#include <petsc/private/matimpl.h>

#include "array.hpp"
#include "mirror.hpp"
#include "settings.hpp"
#include "types.hpp"

namespace sparsa::petsc {
namespace {

/// PETSc's own, the same for every MPI AIJ matrix.
PetscErrorCode (*inherited_assembly)(Mat, MatAssemblyType) = nullptr;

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
  Mat inner = nullptr;
  Mat outer = nullptr;
  check(MatMPIAIJGetSeqAIJ(A, &inner, &outer, nullptr));
  for (Mat block : {inner, outer}) {
    if (block != nullptr && type_of(block) == MATSEQAIJ) take_over(block);
  }
}

PetscErrorCode end_assembly(Mat A, MatAssemblyType type) {
  return guarded([&] {
    check(inherited_assembly(A, type));
    if (type == MAT_FINAL_ASSEMBLY) take_over_blocks(A);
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
  const std::string converter = "MatConvert_" + std::string(type_of(A)) + "_" + type + "_C";
  check(PetscObjectComposeFunction(object(A), converter.c_str(), convert));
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
