#include "world.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "refuse.hpp"

namespace sparsa::cli {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started

/// Open MPI's and MPICH's launchers give the number of ranks. Slurm's PMIx does not.
bool has_company() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(variable)) return std::string_view(size) != "1";
  }
  return std::getenv("PMIX_RANK") != nullptr;
}

std::shared_ptr<Transport> start_mpi() {
  // Open MPI's own modules need its symbols to be global.
  void* module = dlopen("libsparsa_mpi.so", RTLD_NOW | RTLD_GLOBAL);
  if (module == nullptr)
    refuse("started on several ranks, but Sparsa's MPI module cannot be loaded: {}", dlerror());
  std::shared_ptr<Transport> transport;
  reinterpret_cast<void (*)(std::shared_ptr<Transport>&)>(dlsym(module, "sparsa_start_mpi"))(
      transport);
  return transport;
}

// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

Communicator join_world() {
  if (!has_company()) return {};
  Communicator ranks(start_mpi());
  ranks.share_cores();
  if (ranks.rank() != 0) dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  return ranks;
}

}  // namespace sparsa::cli
