// Copies of items that other ranks own, and the messages that bring them.
#pragma once

#include "backend/buffer.hpp"
#include "backend/number.hpp"
#include "sparsa/distributed.hpp"

namespace sparsa::detail {

/// The caller's blocks go column after column. Ghosts go item after item, so that all columns for
/// one rank are one message.
template <Scalar T>
class Halo {
 public:
  using Work = std::function<void()>;

  /// `wanted` ascend, and are not this rank's own.
  Halo(const Partition& items, std::span<const Offset> wanted, const Device& device);

  /// Column j of ghost i is at i * columns + j. Asking for more columns than before moves them.
  [[nodiscard]] Number<T>* ghosts(Index columns);

  /// Sets the ghosts from their owners' x. `meanwhile` overlaps the messages.
  void fetch(const Number<T>* x, Index columns, const Work& meanwhile);

  /// Adds the ghosts to their owners' y after `meanwhile`, in the order of the ranks.
  void add_back(Number<T>* y, Index columns, const Work& meanwhile);

 private:
  struct Route {
    int rank;
    Offset count;
  };

  /// One end of the messages, whose items are in the order of the routes.
  struct End {
    std::vector<Route> routes;
    Offset count = 0;
    std::shared_ptr<std::byte> memory;
    std::shared_ptr<std::byte> pinned;  ///< If MPI cannot use the first.
    std::vector<Transport::Message> messages;

    void add_route(int rank, Offset items);
    void address(Index columns);
    [[nodiscard]] Number<T>* items() const { return reinterpret_cast<Number<T>*>(memory.get()); }
  };

  void transfer(End& from, End& to, Index columns, const Work& meanwhile);
  void sort_lent();

  Communicator ranks_;
  Offset own_count_;
  End lent_;
  End borrowed_;
  Index room_ = 0;          ///< In columns.
  Buffer<Offset> sources_;  ///< The own item behind each one that is lent.

  // The same in the order of the own items, and where each was. They are made on first use.
  Buffer<std::uint64_t> sorted_sources_;
  Buffer<Offset> sorted_places_;
};

}  // namespace sparsa::detail
