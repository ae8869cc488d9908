// The processes that share a matrix. `sparsa/mpi.hpp` makes a communicator from one of MPI's.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "sparsa/device.hpp"
#include "sparsa/types.hpp"

namespace sparsa {

/// A process's number among some, and how many they are.
struct Standing {
  int rank = 0;
  int size = 1;
};

/// All that Sparsa asks of MPI. Its libraries link none, and so work with the caller's.
class Transport {
 public:
  struct Message {
    int rank;
    std::span<std::byte> bytes;
  };

  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] virtual Standing standing() const = 0;
  [[nodiscard]] virtual bool takes_device_memory() const = 0;

  /// Calls `meanwhile` while the messages travel. A rank sends another at most one.
  virtual void exchange(std::span<const Message> sent, std::span<const Message> received,
      const std::function<void()>& meanwhile) = 0;

  // Every rank calls these.

  [[nodiscard]] virtual Standing standing_on_node() = 0;

  /// Leaves the same bits on every rank.
  virtual void sum(std::span<double> items) = 0;
  virtual void all_gather(std::span<const std::byte> own, std::span<std::byte> all) = 0;

  /// One item for each rank, and one from each.
  virtual void all_to_all(std::span<const Offset> sent, std::span<Offset> received) = 0;

  /// Whether every rank calls this within some seconds, whatever else is under way.
  [[nodiscard]] virtual bool all_arrive(double seconds) = 0;
  [[noreturn]] virtual void abort(int exit_code) = 0;
};

/// Copies stand for the same processes. One thread uses them at a time, and every rank makes the
/// same calls in the same order.
class Communicator {
 public:
  /// This process alone.
  Communicator() = default;
  explicit Communicator(std::shared_ptr<Transport> transport);

  [[nodiscard]] int rank() const { return standing_.rank; }
  [[nodiscard]] int size() const { return standing_.size; }
  [[nodiscard]] bool is_alone() const { return size() == 1; }

  /// As `Device::parse`, but "auto" and "cuda" deal a node's GPUs to its ranks in turn.
  [[nodiscard]] Device device(std::string_view name = "auto") const;

  /// Gives this rank's threads their share of the node's cores, unless OMP_NUM_THREADS is set.
  void share_cores() const;

  /// Runs work that does not communicate. If it throws on any rank, all throw the first one's
  /// Error.
  template <class Work>
  void together(const Work& work) const {
    is_alone() ? work() : run_together(std::cref(work));
  }

  /// For a rank that has failed while others may be waiting for it. It returns if all have failed.
  /// Otherwise it prints the message and ends every process.
  void fail_with_all(std::string_view message, int exit_code = 3) const;

  [[nodiscard]] Transport& transport() const { return *transport_; }

 private:
  void run_together(const std::function<void()>& work) const;

  std::shared_ptr<Transport> transport_;
  Standing standing_;
};

}  // namespace sparsa
