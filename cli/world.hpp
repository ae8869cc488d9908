// The ranks that a launcher such as mpirun has started.
#pragma once

#include <vector>

#include "sparsa/communicator.hpp"

namespace sparsa::cli {

/// This process alone in a plain run. Only rank 0 keeps its standard output.
[[nodiscard]] Communicator join_world();

/// The value that rank 0 gives.
template <class Value>
[[nodiscard]] Value from_first(const Communicator& ranks, const Value& own) {
  if (ranks.is_alone()) return own;
  std::vector<Value> all(ranks.size());
  ranks.transport().all_gather(
      std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(all)));
  return all[0];
}

}  // namespace sparsa::cli
