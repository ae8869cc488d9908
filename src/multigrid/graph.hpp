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

/// In a scalar problem, an entry with the sign of the diagonal does not make two unknowns alike.
enum class Couplings : std::uint8_t { all, negative };

/// A node is `block` consecutive unknowns, and a weight the sum of the magnitudes in a block.
template <Scalar L>
[[nodiscard]] Graph node_graph(const Matrix<L>& scaled, int block, Couplings couplings);

/// Each weight becomes the larger of it and its mirror image, so that a node is as near to those
/// downwind of it as to those upwind.
[[nodiscard]] Graph both_ways(const Graph& graph);

/// The diagonal and the strong couplings. It shares the pattern if that is all of them.
[[nodiscard]] Graph strong_part(Graph graph, std::optional<double> threshold);

}  // namespace sparsa::detail
