// Which nodes are strongly coupled.
#pragma once

#include <optional>

#include "matrix/state.hpp"

namespace sparsa::detail {

/// A weight is the size of a coupling. It need not be symmetric.
struct Graph {
  std::shared_ptr<const Pattern> pattern;
  Buffer<float> weights;
};

/// A node is `block` consecutive unknowns, and a weight the sum of the magnitudes in a block.
template <Scalar L>
[[nodiscard]] Graph node_graph(const Matrix<L>& scaled, int block);

/// The diagonal and the strong couplings. It shares the pattern if that is all of them.
[[nodiscard]] Graph strong_part(Graph graph, std::optional<double> threshold);

}  // namespace sparsa::detail
