#include "settings.hpp"

#include <petscdevice.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "sparsa/mpi.hpp"

namespace sparsa::petsc {
namespace {

std::optional<Device>& chosen() {
  static auto& device = *new std::optional<Device>;  // CUDA may have shut down before statics go.
  return device;
}

bool follows_petsc = false;
PetscBool gpu_values = PETSC_FALSE;

/// A PETSc with CUDA has dealt out the GPUs itself, and its vectors are used on its stream.
#if defined(PETSC_HAVE_CUDA) && PETSC_VERSION_GE(3, 19, 0)
constexpr bool petsc_chooses = true;

Device petscs_gpu() {
  PetscDeviceContext context = nullptr;
  check(PetscDeviceContextGetCurrentContext(&context));
  PetscDevice gpu = get(PetscDeviceContextGetDevice, context);
  return Device::cuda(static_cast<int>(get(PetscDeviceGetDeviceId, gpu)),
      *static_cast<Stream*>(get(PetscDeviceContextGetStreamHandle, context)));
}
#else
constexpr bool petsc_chooses = false;

Device petscs_gpu() { return Device::cuda(); }
#endif

}  // namespace

void start_up() {
  std::array<char, 64> given{"auto"};
  check(PetscOptionsGetString(
      nullptr, nullptr, "-sparsa_device", given.data(), given.size(), nullptr));
  const std::string_view name = given.data();
  const Communicator world = from_mpi(PETSC_COMM_WORLD);
  world.share_cores();
  follows_petsc = petsc_chooses && (name == "auto" || name == "cuda") && Device::cuda_count() > 0;
  if (!follows_petsc) chosen() = world.device(name);

  check(PetscOptionsGetBool(nullptr, nullptr, "-sparsa_gpu_values", &gpu_values, nullptr));
  // A debugging PETSc refuses aijcusparse's operations to a type of another name.
  constexpr bool allows_subtypes = PETSC_VERSION_GE(3, 24, 0) && PetscDefined(USE_DEBUG) == 0;
  if (keeps_values_on_gpu() && !(follows_petsc && allows_subtypes)) {
    throw Error(Error::Kind::input,
        "-sparsa_gpu_values needs a CUDA build of PETSc 3.24 or later, without debugging, and the "
        "GPU that it chooses");
  }
}

const Device& device() {
  std::optional<Device>& device = chosen();
  return device ? *device : device.emplace(petscs_gpu());
}

bool shares_petscs_stream() { return follows_petsc; }

bool keeps_values_on_gpu() { return gpu_values == PETSC_TRUE; }

Communicator ranks_of(PetscObject of) {
  MPI_Comm comm = get(PetscObjectGetComm, of);
  int size = 1;
  MPI_Comm_size(comm, &size);
  return size > 1 ? from_mpi(comm) : Communicator();
}

Words options_of(
    PetscObject of, std::span<const std::string_view> families, std::string_view scope) {
  const char* prefix = get(PetscObjectGetOptionsPrefix, of);
  const std::string lead =
      std::string("-") + (prefix != nullptr ? prefix : "") + std::string(scope);
  PetscOptions database = get(PetscObjectGetOptions, of);
  char* all = get(PetscOptionsGetAll, database);
  std::istringstream stream(all);
  check(PetscFree(all));

  Words words;
  for (std::string word; stream >> word;) {
    if (!word.starts_with(lead) || word == "-sparsa_device" || word == "-sparsa_gpu_values")
      continue;
    const std::string name = word.substr(lead.size());
    if (std::ranges::none_of(families, [&](auto family) { return name.starts_with(family); }))
      continue;
    const char* value = nullptr;
    check(PetscOptionsFindPair(database, nullptr, word.c_str(), &value, nullptr));
    words.push_back("-" + name);
    if (value != nullptr) words.emplace_back(value);
  }
  return words;
}

Words own_options_of(PetscObject of) {
  return options_of(of, std::to_array<std::string_view>({""}), "sparsa_");
}

Options formats_of(Mat A) {
  Words words = options_of(object(A),
      std::to_array<std::string_view>({"mat_storage_", "mat_mult_", "mat_solve_", "mat_cusp"}));
  return Options::take(words);
}

}  // namespace sparsa::petsc
