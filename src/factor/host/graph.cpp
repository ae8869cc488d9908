#include "factor/host/graph.hpp"

#include <metis.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <numeric>

#include "backend/fail.hpp"

namespace sparsa::detail {
namespace {

/// METIS seeds and draws from the C library's generator. While this lives, it has one to itself.
class PrivateGenerator {
 public:
  PrivateGenerator() = default;
  PrivateGenerator(const PrivateGenerator&) = delete;
  PrivateGenerator& operator=(const PrivateGenerator&) = delete;
  ~PrivateGenerator() { setstate(callers_); }

 private:
  static inline std::mutex mutex_;
  std::scoped_lock<std::mutex> lock_{mutex_};
  alignas(int) std::array<char, 128> state_{};
  char* callers_ = initstate(1, state_.data(), state_.size());
};

void check(int status) {
  if (status == METIS_ERROR_MEMORY) throw std::bad_alloc();
  if (status != METIS_OK) fail("METIS failed with status {}", status);
}

}  // namespace

// AMD's bound on the workspace is the larger.
bool is_small_enough(HostPattern pattern) {
  const double workspace = 2.4 * static_cast<double>(pattern.offsets.back()) + 8.0 * pattern.rows();
  return workspace < std::numeric_limits<int>::max();
}

HostCsr graph_of(HostPattern pattern) {
  const auto for_each_edge = [&](const auto& use) {
    for (Index i = 0; i < pattern.rows(); ++i) {
      for (const Index j : pattern.row(i)) {
        if (j == i) continue;
        use(i, j);
        if (!std::ranges::binary_search(pattern.row(j), i)) use(j, i);
      }
    }
  };
  std::vector<Offset> next(pattern.offsets.size());
  for_each_edge([&](Index from, Index) { ++next[from + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  HostCsr graph{next, std::vector<Index>(next.back())};
  for_each_edge([&](Index from, Index to) { graph.columns[next[from]++] = to; });
  return graph;
}

std::vector<Index> nested_dissection(HostPattern graph) {
  idx_t rows = graph.rows();
  std::vector<idx_t> offsets(graph.offsets.begin(), graph.offsets.end());
  std::vector<idx_t> neighbours(graph.columns.begin(), graph.columns.end());
  std::vector<idx_t> order(rows);
  std::vector<idx_t> places(rows);
  std::iota(order.begin(), order.end(), 0);
  if (!neighbours.empty()) {
    const PrivateGenerator generator;
    check(METIS_NodeND(
        &rows, offsets.data(), neighbours.data(), nullptr, nullptr, order.data(), places.data()));
  }
  return {order.begin(), order.end()};
}

std::vector<int> partition_in_order(Index rows, int parts) {
  std::vector<int> owners(rows);
  for (Index row = 0; row < rows; ++row) owners[row] = static_cast<int>(Offset{row} * parts / rows);
  return owners;
}

// METIS prints complaints when a part comes out empty, so it gets neither few rows nor heavy ones.
std::vector<int> partition_graph(HostPattern pattern, int parts) {
  constexpr Offset least_rows_a_part = 64;
  idx_t rows = pattern.rows();
  if (parts == 1 || rows < least_rows_a_part * parts || !is_small_enough(pattern))
    return partition_in_order(rows, parts);
  const HostCsr graph = graph_of(pattern);
  if (graph.columns.empty()) return partition_in_order(rows, parts);

  std::vector<idx_t> offsets(graph.offsets.begin(), graph.offsets.end());
  std::vector<idx_t> neighbours(graph.columns.begin(), graph.columns.end());
  std::vector<idx_t> weights(rows);
  const Offset heaviest = 8 * std::ssize(pattern.columns) / rows;
  for (Index row = 0; row < rows; ++row)
    weights[row] = static_cast<idx_t>(1 + std::min(std::ssize(pattern.row(row)), heaviest));
  std::vector<idx_t> owners(rows);
  idx_t constraints = 1;
  idx_t count = parts;
  idx_t cut = 0;
  const PrivateGenerator generator;
  check(METIS_PartGraphKway(&rows, &constraints, offsets.data(), neighbours.data(), weights.data(),
      nullptr, nullptr, &count, nullptr, nullptr, nullptr, &cut, owners.data()));
  return {owners.begin(), owners.end()};
}

}  // namespace sparsa::detail
