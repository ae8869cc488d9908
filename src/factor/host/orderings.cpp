// Fill-reducing orderings by AMD, COLAMD and METIS, and the choice between them.
#include "factor/host/orderings.hpp"

#include <amd.h>
#include <colamd.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <ranges>

#include "backend/fail.hpp"
#include "factor/host/gather.hpp"
#include "factor/host/graph.hpp"
#include "factor/host/memory.hpp"

namespace sparsa::detail {
namespace {

void require_small_enough(HostPattern pattern) {
  if (!is_small_enough(pattern)) {
    fail(
        "a matrix of {} rows and {} entries is too large for the 32-bit integers of AMD and METIS; "
        "order it by rcm",
        pattern.rows(), pattern.offsets.back());
  }
}

/// Of A + A^T.
PivotOrder minimum_degree(HostPattern pattern) {
  if (pattern.rows() == 0) return {};
  require_small_enough(pattern);
  const std::vector<int> offsets(pattern.offsets.begin(), pattern.offsets.end());
  std::vector<Index> order(pattern.rows());
  std::array<double, AMD_INFO> info{};
  const int status = amd_order(
      pattern.rows(), offsets.data(), pattern.columns.data(), order.data(), nullptr, info.data());
  if (status == AMD_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status == AMD_INVALID) fail("AMD refused the pattern");
  return {std::move(order), {info[AMD_LNZ], info[AMD_NMULTSUBS_LDL]}};
}

/// Of A^T A, from the rows of A^T. Nothing if the workspace would outgrow COLAMD's integers.
std::optional<std::vector<Index>> column_minimum_degree(HostPattern transpose) {
  const Index n = transpose.rows();
  constexpr std::size_t most = std::numeric_limits<int>::max();
  if (transpose.columns.size() > most) return {};
  const std::size_t length = colamd_recommended(static_cast<int>(transpose.columns.size()), n, n);
  if (length == 0 || length > most) return {};
  std::vector<int> work(length);
  std::ranges::copy(transpose.columns, work.begin());
  std::vector<Index> order(transpose.offsets.begin(), transpose.offsets.end());
  std::array<int, COLAMD_STATS> stats{};
  if (colamd(n, n, static_cast<int>(length), work.data(), order.data(), nullptr, stats.data()) == 0)
    fail("COLAMD failed with status {}", stats[COLAMD_STATUS]);
  order.pop_back();
  return order;
}

}  // namespace

Fill estimate_fill_by_degree(HostPattern pattern) {
  constexpr double infinite = std::numeric_limits<double>::infinity();
  if (!is_small_enough(pattern)) return {infinite, infinite};
  return within_memory("ordering", pattern.rows(), [&] { return minimum_degree(pattern).fill; });
}

PivotOrder order_for_little_fill(HostPattern pattern) {
  // METIS takes as long over an entry of A as the factorisation over 4000 multiplications, and
  // saves about half of those of a 3-D mesh.
  constexpr double least_work_per_entry = 8000;
  PivotOrder by_degree = minimum_degree(pattern);
  if (by_degree.fill.work <= least_work_per_entry * static_cast<double>(pattern.columns.size())) {
    return by_degree;
  }
  const HostCsr graph = graph_of(pattern);
  PivotOrder dissected{nested_dissection(graph.view()), {}};
  dissected.fill = predict_fill(graph.view(), dissected.order);
  return dissected.fill.work < by_degree.fill.work ? dissected : by_degree;
}

std::optional<PivotOrder> order_for_any_pivots(HostPattern pattern, double most_entries) {
  HostRows transpose = gather_rows<bool>(pattern.rows(), [&](const auto& use) {
    for (Index i = 0; i < pattern.rows(); ++i) {
      for (const Index j : pattern.row(i)) use(j, i, true);
    }
  });
  auto order = column_minimum_degree(transpose.pattern());
  if (!order) return {};
  // The Cholesky factor of A^T A is the bound: George and Ng (1985). It stays the same if each row
  // of A joins its columns only to the first of them.
  std::vector<Index> first(pattern.rows());
  const HostPattern by_column = transpose.pattern();
  for (const Index j : std::views::reverse(*order)) {
    for (const Index i : by_column.row(j)) first[i] = j;
  }
  for (Index& i : transpose.columns.span()) i = first[i];
  const Fill fill = predict_fill(transpose.pattern(), *order, most_entries);
  if (fill.entries > most_entries) return {};
  return PivotOrder{std::move(*order), fill};
}

Fill predict_fill(HostPattern graph, std::span<const Index> order, double most_entries) {
  // Row i of L is the part of the elimination tree between the entries of A's row and i: Liu
  // (1990).
  const std::vector<Index> places = places_in(order);
  std::vector<Index> parent(order.size(), graph.rows());
  std::vector<Index> last_row(order.size());
  std::vector<Index> height(order.size());
  Offset entries = 0;
  for (Index i = 0; i < graph.rows() && static_cast<double>(entries) <= most_entries; ++i) {
    for (const Index neighbour : graph.row(order[i])) {
      for (Index j = places[neighbour]; j < i && last_row[j] != i; j = parent[j]) {
        parent[j] = std::min(parent[j], i);
        last_row[j] = i;
        ++height[j];
        ++entries;
      }
    }
  }
  Fill fill{static_cast<double>(entries)};
  for (const double h : height) fill.work += h * (h + 1) / 2;
  return fill;
}

std::vector<Index> places_in(std::span<const Index> order) {
  std::vector<Index> places(order.size());
  for (Index i = 0; i < std::ssize(order); ++i) places[order[i]] = i;
  return places;
}

std::vector<Index> order_on_host(HostPattern graph, Ordering ordering) {
  return within_memory("ordering", graph.rows(), [&] {
    if (ordering == Ordering::rcm) return reverse_cuthill_mckee(graph);
    if (ordering == Ordering::amd) return minimum_degree(graph).order;
    require_small_enough(graph);
    return nested_dissection(graph_of(graph).view());
  });
}

}  // namespace sparsa::detail
