// What the ranks of a communicator do together, with data on the host. Alone, each costs nothing.
#pragma once

#include <exception>
#include <span>
#include <string>
#include <vector>

#include "backend/sums.hpp"
#include "sparsa/communicator.hpp"

namespace sparsa::detail {

/// The items of every rank, each of which has as many, in the order of the ranks.
template <class Item>
[[nodiscard]] std::vector<Item> all_gather(const Communicator& ranks, std::span<const Item> own) {
  if (ranks.is_alone()) return {own.begin(), own.end()};
  std::vector<Item> all(own.size() * ranks.size());
  ranks.transport().all_gather(std::as_bytes(own), std::as_writable_bytes(std::span(all)));
  return all;
}

/// Replaces each sum by its total over the ranks, in one collective call. Those that MPI cannot add
/// are taken only a few times in a solve.
template <class Sum>
void sum_each_over(const Communicator& ranks, std::span<Sum> sums) {
  if (ranks.is_alone()) return;
  if constexpr (AddsAsDoubles<Sum>) {
    ranks.transport().sum(
        {reinterpret_cast<double*>(sums.data()), sums.size_bytes() / sizeof(double)});
  } else {
    const std::vector<Sum> all = all_gather<Sum>(ranks, sums);
    for (std::size_t k = 0; k < all.size(); ++k)
      sums[k % sums.size()] = k < sums.size() ? all[k] : sums[k % sums.size()] + all[k];
  }
}

template <class Sum>
[[nodiscard]] Sum sum_over(const Communicator& ranks, Sum own) {
  sum_each_over<Sum>(ranks, {&own, 1});
  return own;
}

[[nodiscard]] inline bool on_any(const Communicator& ranks, bool holds) {
  return sum_over(ranks, holds ? 1.0 : 0.0) > 0;
}

/// Where each rank's items begin when they are numbered rank after rank, and then their total.
[[nodiscard]] std::vector<Offset> starts_of(const Communicator& ranks, Offset count);

/// A list for each rank.
template <class Item>
using Parcels = std::vector<std::vector<Item>>;

/// Sends each rank its list, and returns the one from each.
template <class Item>
[[nodiscard]] Parcels<Item> deliver(const Communicator& ranks, Parcels<Item> sent) {
  if (ranks.is_alone()) return sent;
  std::vector<Offset> sizes;
  sizes.reserve(sent.size());
  for (const auto& items : sent) sizes.push_back(std::ssize(items));
  std::vector<Offset> coming(sizes.size());
  ranks.transport().all_to_all(sizes, coming);

  Parcels<Item> received(sent.size());
  std::vector<Transport::Message> out;
  std::vector<Transport::Message> in;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (rank == ranks.rank()) {
      received[rank] = std::move(sent[rank]);
      continue;
    }
    received[rank].resize(coming[rank]);
    out.push_back({rank, std::as_writable_bytes(std::span(sent[rank]))});
    in.push_back({rank, std::as_writable_bytes(std::span(received[rank]))});
  }
  ranks.transport().exchange(out, in, [] {});
  return received;
}

/// The text that rank `root` has.
[[nodiscard]] std::string broadcast(const Communicator& ranks, const std::string& text, int root);

/// Refuses, on every rank, a setting that is not the same on all.
void require_agreement(const Communicator& ranks, std::string_view what, const std::string& own);

/// Returns work(), which communicates. A rank that fails in it alone ends the job, since the others
/// would wait for it for ever.
template <class Work>
decltype(auto) in_step(const Communicator& ranks, const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    ranks.fail_with_all(error.what());
    throw;
  } catch (...) {
    ranks.fail_with_all("an exception of an unknown type was thrown");
    throw;
  }
}

}  // namespace sparsa::detail
