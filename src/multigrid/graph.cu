#include "multigrid/graph.hpp"

#include "backend/ordering.hpp"
#include "backend/patterns.hpp"
#include "matrix/entries.hpp"
#include "matrix/transpose.hpp"
#include "multigrid/aggregates.hpp"
#include "multigrid/level.hpp"
#include "multigrid/workspace.hpp"
#include "product/triple_plan.hpp"

namespace sparsa::detail {
namespace {

/// Of the largest coupling in a row and column. Just above the quarter that the corners of a
/// stretched bilinear element have.
constexpr double relative_threshold = 0.27;

/// Below this a row is as good as uncoupled, like one with a penalty for its boundary condition.
constexpr float negligible = 1e-6F;

/// N^T W N, where N has a one for each unknown in the column of its node.
Graph merge_unknowns(const Graph& graph, int block) {
  const Device& device = graph.weights.device();
  const Offset rows = graph.pattern->shape().rows;
  const Aggregates nodes{Buffer<Index>(device, rows), static_cast<Index>(rows / block)};
  const Buffer<float> ones(device, rows);
  Index* node = nodes.of_node.data();
  float* one = ones.data();
  for_each(device, rows, SPARSA_KERNEL((Offset row), {
    node[row] = static_cast<Index>(row / block);
    one[row] = 1;
  }));
  const auto N = membership(nodes, 1, 1);
  const Transposition transposed(*N);
  Budget budget = budget_for<float>(*graph.pattern);
  const TriplePlan plan(*transposed.pattern, *graph.pattern, *N, budget);
  Graph merged{plan.pattern(), Buffer<float>(device, plan.pattern()->nnz())};
  plan.multiply<float>({transposed.pattern->view(), one},
      {graph.pattern->view(), graph.weights.data()}, {N->view(), one}, merged.weights.data());
  return merged;
}

struct Strength {
  PatternView G;
  const float* weights;
  const float* roots;  ///< Of what each node's couplings are compared with.
  float threshold;
  float floor;

  [[nodiscard]] SPARSA_SHARED bool keeps(Offset node, Offset entry) const {
    const Index other = G.columns[entry];
    return other == node || weights[entry] > threshold * (roots[node] * roots[other]) + floor;
  }
};

}  // namespace

template <Scalar L>
Graph node_graph(const Matrix<L>& scaled, int block, Couplings couplings) {
  Graph graph{scaled.state()->pattern, Buffer<float>(scaled.device(), scaled.nnz())};
  const Number<L>* values = entries_of(scaled).values;
  float* weights = graph.weights.data();
  sweep(scaled.device(), scaled.nnz(), SPARSA_KERNEL((Offset entry), {
    const Number<L> value = values[entry];
    const bool is_left_out =
        couplings == Couplings::negative && real(value) > 0 && value == conj(value);
    weights[entry] = is_left_out ? 0 : static_cast<float>(magnitude(value));
  }));
  return block == 1 ? std::move(graph) : merge_unknowns(graph, block);
}

Graph both_ways(const Graph& graph) {
  const PatternView G = graph.pattern->view();
  Graph result{graph.pattern, Buffer<float>(graph.weights.device(), G.nnz)};
  const float* given = graph.weights.data();
  float* weights = result.weights.data();
  for_each_item(graph.weights.device(), G.by_rows(), SPARSA_KERNEL((Index node, Offset entry), {
    const Offset mirror = G.find(G.columns[entry], node);
    weights[entry] = std::max(given[entry], mirror < 0 ? 0 : given[mirror]);
  }));
  return result;
}

Graph strong_part(Graph graph, std::optional<double> threshold) {
  const Device device = graph.weights.device();
  const PatternView G = graph.pattern->view();
  const Buffer<float> references(device, G.rows);
  float* roots = references.data();
  const bool by_diagonal = threshold.has_value();
  const Strength strength{G, graph.weights.data(), roots,
      static_cast<float>(threshold.value_or(relative_threshold)), by_diagonal ? 0 : negligible};
  const auto candidates = SPARSA_KERNEL((Index node, Offset entry), {
    return Largest<float>{(G.columns[entry] == node) == by_diagonal ? strength.weights[entry] : 0};
  });
  reduce_segments(device, G.by_rows(), candidates,
      SPARSA_KERNEL((Index node, Largest<float> most), { roots[node] = std::sqrt(most.value); }));

  Buffer<Offset> offsets(device, Offset{G.rows} + 1);
  Offset* offset = offsets.data();
  reduce_segments(device, G.by_rows(),
      SPARSA_KERNEL((Index node, Offset entry), { return strength.keeps(node, entry) ? 1 : 0; }),
      SPARSA_KERNEL((Index node, int count), { offset[node] = count; }));
  if (counts_to_offsets(offsets) == G.nnz) return graph;

  Buffer<Offset> places(device, G.nnz + 1);
  Offset* place = places.data();
  for_each_item(device, G.by_rows(), SPARSA_KERNEL((Index node, Offset entry), {
    place[entry] = strength.keeps(node, entry) ? 1 : 0;
  }));
  Buffer<Index> columns(device, counts_to_offsets(places));
  Buffer<float> weights(device, columns.size());
  Index* column = columns.data();
  float* weight = weights.data();
  for_each(device, G.nnz, SPARSA_KERNEL((Offset entry), {
    if (place[entry + 1] == place[entry]) return;
    column[place[entry]] = G.columns[entry];
    weight[place[entry]] = strength.weights[entry];
  }));
  return {std::make_shared<Pattern>(graph.pattern->shape(), std::move(offsets), std::move(columns)),
      std::move(weights)};
}

template Graph node_graph(const Matrix<float>&, int, Couplings);
template Graph node_graph(const Matrix<std::complex<float>>&, int, Couplings);

}  // namespace sparsa::detail
