// A matrix's graph, and what METIS does with it.
#pragma once

#include "factor/host/host.hpp"

namespace sparsa::detail {

/// Whether the int with which AMD and METIS index their workspace will do.
[[nodiscard]] bool is_small_enough(HostPattern pattern);

/// A + A^T without its diagonal, each row in any order.
[[nodiscard]] HostCsr graph_of(HostPattern pattern);

/// The old row for each new one. The graph is one of `graph_of`.
[[nodiscard]] std::vector<Index> nested_dissection(HostPattern graph);

/// The part of each row, so that the parts have about as many entries, and few between them.
[[nodiscard]] std::vector<int> partition_graph(HostPattern pattern, int parts);

/// The same in runs of equal length.
[[nodiscard]] std::vector<int> partition_in_order(Index rows, int parts);

}  // namespace sparsa::detail
