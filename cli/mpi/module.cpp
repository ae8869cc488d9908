// The program's only use of MPI. It is loaded only under a launcher, so a plain run pays nothing.
#include "sparsa/mpi.hpp"

/// MPI ends with the transport.
extern "C" void sparsa_start_mpi(std::shared_ptr<sparsa::Transport>& transport) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  transport.reset(new sparsa::detail::MpiTransport(MPI_COMM_WORLD), [](sparsa::Transport* ended) {
    delete ended;
    MPI_Finalize();
  });
}
