// Sparsa's messages on MPI. This is compiled into the caller's program, with the caller's MPI.
#pragma once

#include <mpi.h>
#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <thread>
#include <vector>

#include "sparsa/communicator.hpp"
#include "sparsa/error.hpp"

namespace sparsa {
namespace detail {

/// A communicator of our own, on which MPI's errors end the job with MPI's message.
class OwnedComm {
 public:
  explicit OwnedComm(MPI_Comm original) {
    MPI_Comm_dup(original, &comm_);
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
  }
  OwnedComm(const OwnedComm&) = delete;
  OwnedComm& operator=(const OwnedComm&) = delete;
  ~OwnedComm() {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended == 0) MPI_Comm_free(&comm_);
  }

  [[nodiscard]] MPI_Comm get() const { return comm_; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm comm) : work_(comm), failures_(comm) {}

  [[nodiscard]] Standing standing() const override { return standing_in(work_.get()); }

  [[nodiscard]] bool takes_device_memory() const override {
#if defined(OMPI_HAVE_MPI_EXT_CUDA) || defined(MPIX_GPU_SUPPORT_CUDA)
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
  }

  void exchange(std::span<const Message> sent, std::span<const Message> received,
      const std::function<void()>& meanwhile) override {
    requests_.clear();
    for (const Message& message : received) post(MPI_Irecv, message);
    for (const Message& message : sent) post(MPI_Isend, message);
    std::exception_ptr failure;
    try {
      meanwhile();
    } catch (...) {
      failure = std::current_exception();
    }
    MPI_Waitall(count_of(requests_), requests_.data(), MPI_STATUSES_IGNORE);
    if (failure) std::rethrow_exception(failure);
  }

  [[nodiscard]] Standing standing_on_node() override {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(work_.get(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    const Standing standing = standing_in(node);
    MPI_Comm_free(&node);
    return standing;
  }

  void sum(std::span<double> items) override {
    MPI_Allreduce(MPI_IN_PLACE, items.data(), count_of(items), MPI_DOUBLE, MPI_SUM, work_.get());
  }

  void all_gather(std::span<const std::byte> own, std::span<std::byte> all) override {
    MPI_Allgather(
        own.data(), count_of(own), MPI_BYTE, all.data(), count_of(own), MPI_BYTE, work_.get());
  }

  void all_to_all(std::span<const Offset> sent, std::span<Offset> received) override {
    MPI_Alltoall(sent.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, work_.get());
  }

  [[nodiscard]] bool all_arrive(double seconds) override {
    using namespace std::chrono;
    const auto deadline = steady_clock::now() + duration<double>(seconds);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(failures_.get(), &request);
    int have_arrived = 0;
    while (have_arrived == 0 && steady_clock::now() < deadline) {
      std::this_thread::sleep_for(100us);
      MPI_Test(&request, &have_arrived, MPI_STATUS_IGNORE);
    }
    return have_arrived != 0;
  }

  [[noreturn]] void abort(int exit_code) override {
    MPI_Abort(work_.get(), exit_code);
    std::_Exit(exit_code);
  }

 private:
  static int count_of(const auto& items) { return static_cast<int>(items.size()); }

  static Standing standing_in(MPI_Comm comm) {
    Standing standing;
    MPI_Comm_rank(comm, &standing.rank);
    MPI_Comm_size(comm, &standing.size);
    return standing;
  }

  /// In pieces, since MPI counts in an int. Those between two ranks arrive in order.
  void post(const auto& start, const Message& message) {
    constexpr std::size_t most = 1 << 30;
    for (auto rest = message.bytes; !rest.empty();) {
      const auto piece = rest.first(std::min(most, rest.size()));
      start(piece.data(), count_of(piece), MPI_BYTE, message.rank, 0, work_.get(),
          &requests_.emplace_back());
      rest = rest.subspan(piece.size());
    }
  }

  OwnedComm work_;
  OwnedComm failures_;  ///< Apart, as other ranks may be inside any call on the first.
  std::vector<MPI_Request> requests_;
};

}  // namespace detail

/// Every rank of `comm` calls this. Sparsa's messages never mix with the caller's.
[[nodiscard]] inline Communicator from_mpi(MPI_Comm comm) {
  int has_begun = 0;
  MPI_Initialized(&has_begun);
  if (has_begun == 0) throw Error(Error::Kind::input, "from_mpi: call MPI_Init first");
  if (comm == MPI_COMM_NULL) throw Error(Error::Kind::input, "from_mpi: given MPI_COMM_NULL");
  return Communicator(std::make_shared<detail::MpiTransport>(comm));
}

}  // namespace sparsa
