#include "multigrid/aggregates.hpp"

#include "backend/ordering.hpp"
#include "backend/patterns.hpp"
#include "backend/uniform.hpp"

namespace sparsa::detail {
namespace {

/// A node's priority while it is undecided. Two near nodes that tie both become roots.
using Rank = std::uint32_t;
constexpr Rank no_root = 0;
constexpr Rank root = ~Rank{0};

SPARSA_SHARED bool is_decided(Rank rank) { return rank == root || rank == no_root; }

SPARSA_SHARED Rank highest_around(const PatternView& G, const Rank* ranks, Offset node) {
  Rank highest = ranks[node];
  for (Offset entry = G.offsets[node]; entry < G.offsets[node + 1]; ++entry) {
    highest = std::max(highest, ranks[G.columns[entry]]);
  }
  return highest;
}

/// Each round decides at least the highest undecided node, and in practice a third of them.
Buffer<Rank> choose_roots(const Pattern& strong) {
  const Device& device = strong.device();
  const PatternView G = strong.view();
  Buffer<Rank> ranks(device, G.rows);
  const Buffer<Rank> neighbourhoods(device, G.rows);
  Rank* rank = ranks.data();
  Rank* nearby = neighbourhoods.data();
  for_each(device, G.rows, SPARSA_KERNEL((Offset node), {
    const Offset length = G.length(node);
    const bool is_coupled = length > 1 || (length == 1 && G.columns[G.offsets[node]] != node);
    nearby[node] = 1;
    rank[node] = is_coupled ? 1 + static_cast<Rank>(uniform(node) * (root - 1)) : no_root;
  }));
  const auto look_around = SPARSA_KERNEL((Offset node), {
    if (!is_decided(nearby[node])) nearby[node] = highest_around(G, rank, node);
  });
  const auto decide = SPARSA_KERNEL((Offset node), {
    if (is_decided(rank[node])) return 0;
    const Rank highest = highest_around(G, nearby, node);
    if (highest != root && highest != rank[node]) return 1;
    rank[node] = highest == root ? no_root : root;
    return 0;
  });
  do {
    for_each(device, G.rows, look_around, mean_length(G));
  } while (reduce(device, G.rows, decide) > 0);
  return ranks;
}

/// The same, with each free node beside an aggregate in the one that it is most strongly coupled
/// to.
Buffer<Index> grown(const Graph& strong, const Buffer<Index>& owners) {
  const PatternView G = strong.pattern->view();
  const float* weights = strong.weights.data();
  const Index* before = owners.data();
  Buffer<Index> result(owners.device(), G.rows);
  Index* after = result.data();
  const auto join = SPARSA_KERNEL((Offset node), {
    Index owner = before[node];
    float strongest = -1;
    for (Offset entry = G.offsets[node]; before[node] < 0 && entry < G.offsets[node + 1]; ++entry) {
      const Index other = before[G.columns[entry]];
      if (other < 0 || weights[entry] <= strongest) continue;
      owner = other;
      strongest = weights[entry];
    }
    after[node] = owner;
  });
  for_each(owners.device(), G.rows, join, mean_length(G));
  return result;
}

}  // namespace

Aggregates aggregate(const Graph& strong) {
  const Device& device = strong.weights.device();
  const Buffer<Rank> ranks = choose_roots(*strong.pattern);
  const Rank* rank = ranks.data();
  Buffer<Offset> numbers(device, ranks.size() + 1);
  Offset* number = numbers.data();
  for_each(device, ranks.size(),
      SPARSA_KERNEL((Offset node), { number[node] = rank[node] == root ? 1 : 0; }));
  const auto count = static_cast<Index>(counts_to_offsets(numbers));
  const Buffer<Index> owners(device, ranks.size());
  Index* owner = owners.data();
  for_each(device, ranks.size(), SPARSA_KERNEL((Offset node), {
    owner[node] = rank[node] == root ? static_cast<Index>(number[node]) : -1;
  }));
  return {grown(strong, grown(strong, owners)), count};
}

std::shared_ptr<const Pattern> membership(const Aggregates& aggregates, int block, int width) {
  const Device& device = aggregates.of_node.device();
  const Index* owner = aggregates.of_node.data();
  const Shape shape{aggregates.of_node.size() * block, Offset{aggregates.count} * width};
  Buffer<Offset> offsets(device, shape.rows + 1);
  Offset* offset = offsets.data();
  for_each(device, shape.rows, SPARSA_KERNEL((Offset row), {
    offset[row] = owner[static_cast<Index>(row) / block] >= 0 ? width : 0;
  }));
  Buffer<Index> columns(device, counts_to_offsets(offsets));
  Index* column = columns.data();
  for_each(device, shape.rows, SPARSA_KERNEL((Offset row), {
    const Index first = owner[static_cast<Index>(row) / block] * width;
    for (int k = 0; first >= 0 && k < width; ++k) column[offset[row] + k] = first + k;
  }));
  return std::make_shared<Pattern>(shape, std::move(offsets), std::move(columns));
}

}  // namespace sparsa::detail
