// Groups of strongly coupled nodes, each of which becomes one node of the next level.
#pragma once

#include "multigrid/graph.hpp"

namespace sparsa::detail {

struct Aggregates {
  Buffer<Index> of_node;  ///< -1 for a node with no strong coupling, which smoothing alone solves.
  Index count;
};

/// Roots more than two steps apart, by hashed priority; then each other node joins by its strongest
/// coupling (Bell, Dalton and Olson, SIAM J. Sci. Comput. 34(4), 2012).
[[nodiscard]] Aggregates aggregate(const Graph& strong);

/// Each of a node's `block` rows has the `width` columns of its aggregate.
[[nodiscard]] std::shared_ptr<const Pattern> membership(
    const Aggregates& aggregates, int block, int width);

}  // namespace sparsa::detail
