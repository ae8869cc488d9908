#include "values.hpp"

#include <petsc/private/matimpl.h>

#include "cusparse.hpp"

namespace sparsa::petsc {
namespace {

template <class Item>
struct Accessors {
  PetscErrorCode (*take)(Mat, Item**);
  PetscErrorCode (*restore)(Mat, Item**);
};

const Accessors<const PetscScalar> host_reading{MatSeqAIJGetArrayRead, MatSeqAIJRestoreArrayRead};
const Accessors<PetscScalar> host_writing{MatSeqAIJGetArrayWrite, MatSeqAIJRestoreArrayWrite};

#if defined(PETSC_HAVE_CUDA)
const Accessors<const PetscScalar> gpu_reading{
    MatSeqAIJCUSPARSEGetArrayRead, MatSeqAIJCUSPARSERestoreArrayRead};
// Not those for writing alone, which need the GPU's arrays to exist.
const Accessors<PetscScalar> gpu_writing{MatSeqAIJCUSPARSEGetArray, MatSeqAIJCUSPARSERestoreArray};
#else
const auto& gpu_reading = host_reading;
const auto& gpu_writing = host_writing;
#endif

std::size_t entries_of(Mat A) {
  MatInfo info{};
  check(MatGetInfo(A, MAT_LOCAL, &info));
  return static_cast<std::size_t>(info.nz_used);
}

}  // namespace

bool has_newest_on_gpu(Mat A) {
#if defined(PETSC_HAVE_DEVICE)
  if (A->offloadmask != PETSC_OFFLOAD_GPU) return false;
#endif
  return has_gpu_arrays(A);
}

void load_values(Mat from, Matrix<T>& to) {
  const auto [take, restore] = has_newest_on_gpu(from) ? gpu_reading : host_reading;
  const PetscScalar* values = get(take, from);
  to.set_values({reinterpret_cast<const T*>(values), entries_of(from)});
  check(restore(from, &values));
}

void store_values(const Matrix<T>& from, Mat to, Side preferred) {
  const auto ours = from.read_values(Side::device);
  if (entries_of(to) != ours.size())
    throw Error(Error::Kind::input, "the product's pattern has changed since its symbolic phase");
  const auto [take, restore] =
      preferred == Side::device && has_gpu_arrays(to) ? gpu_writing : host_writing;
  PetscScalar* values = get(take, to);
  ours.copy_to({reinterpret_cast<T*>(values), ours.size()});
  check(restore(to, &values));
}

}  // namespace sparsa::petsc
