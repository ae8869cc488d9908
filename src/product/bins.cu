#include "product/bins.hpp"

#include <array>
#include <utility>

#include "backend/patterns.hpp"

namespace sparsa::detail {
namespace {

constexpr int bin_count = 7;
using PerBin = std::array<Index, bin_count>;

/// Bin b has the sizes in (edges[b], edges[b + 1]].
using Edges = std::array<Index, bin_count + 1>;
constexpr Edges finest_edges{0, 32, 128, longest_short_row, 2048, 16384, crowded - 1, crowded};

struct Census {
  PerBin members{};
  PerBin longest{};
  PerBin widest{};

  SPARSA_SHARED friend Census operator+(Census a, const Census& b) {
    for (int bin = 0; bin < bin_count; ++bin) {
      a.members[bin] += b.members[bin];
      a.longest[bin] = std::max(a.longest[bin], b.longest[bin]);
      a.widest[bin] = std::max(a.widest[bin], b.widest[bin]);
    }
    return a;
  }
};

Census take_census(const Device& device, ProductRows rows, Range range, Edges edges) {
  return reduce(device, range.size(), SPARSA_KERNEL((Offset i), {
    Census census;
    const Index size = rows.size(range.begin + i);
    for (int bin = 0; bin < bin_count; ++bin) {
      if (size <= edges[bin] || size > edges[bin + 1]) continue;
      census.members[bin] = 1;
      census.longest[bin] = size;
      census.widest[bin] = rows.length(range.begin + i);
    }
    return census;
  }));
}

/// Neighbouring bins become one while they would not fill a GPU, if the same kernels take both.
void merge_small_bins(Census& census, Edges& edges) {
  constexpr Index repays_a_launch = 6000;  // On an H200, 16,000 did no better.
  for (int bin = 0; bin + 1 < bin_count; ++bin) {
    const bool ends_a_kind = edges[bin + 1] == longest_short_row || edges[bin + 1] == crowded - 1;
    if (ends_a_kind || census.members[bin] + census.members[bin + 1] >= repays_a_launch) continue;
    census.members[bin + 1] += std::exchange(census.members[bin], 0);
    census.longest[bin + 1] = std::max(census.longest[bin + 1], census.longest[bin]);
    census.widest[bin + 1] = std::max(census.widest[bin + 1], census.widest[bin]);
    edges[bin + 1] = edges[bin];
  }
}

/// A bin whose start is negative has no list. No result depends on the order within a list.
void fill_lists(ProductRows rows, Range range, Edges edges, PerBin starts, Buffer<Index>& lists) {
  const auto cursors = Buffer<int>::zeros(lists.device(), bin_count);
  int* cursor = cursors.data();
  Index* list = lists.data();
  for_each(lists.device(), range.size(), SPARSA_KERNEL((Offset i), {
    const Index size = rows.size(range.begin + i);
    for (int bin = 0; bin < bin_count; ++bin) {
      if (starts[bin] < 0 || size <= edges[bin] || size > edges[bin + 1]) continue;
      list[starts[bin] + atomic_add(cursor[bin], 1)] = static_cast<Index>(range.begin + i);
    }
  }));
}

}  // namespace

Bins::Bins(const Device& device, const ProductRows& rows, Range range, Offset spare)
    : lists_(device) {
  if (!device.is_cuda()) {
    const auto count = static_cast<Index>(range.size());
    bins_.push_back(
        {nullptr, static_cast<Index>(range.begin), count, count, 0, crowded, rows.B.cols});
    return;
  }
  Edges edges = finest_edges;
  Census census = take_census(device, rows, range, edges);
  merge_small_bins(census, edges);
  PerBin starts{};
  Index listed = 0;
  for (int bin = 0; bin < bin_count; ++bin) {
    const bool holds_most = census.members[bin] > range.size() / 2;
    starts[bin] = holds_most ? -1 : listed;
    if (!holds_most) listed += census.members[bin];
  }
  if (listed > 0 && listed * Offset{sizeof(Index)} <= spare) {
    lists_ = Buffer<Index>(device, listed);
    fill_lists(rows, range, edges, starts, lists_);
  }
  for (int bin = 0; bin < bin_count; ++bin) {
    if (census.members[bin] == 0) continue;
    const bool has_list = lists_.size() > 0 && starts[bin] >= 0;
    bins_.push_back({.list = has_list ? lists_.data() + starts[bin] : nullptr,
        .first = static_cast<Index>(range.begin),
        .candidates = has_list ? census.members[bin] : static_cast<Index>(range.size()),
        .members = census.members[bin],
        .above = edges[bin],
        .longest = census.longest[bin],
        .widest = census.widest[bin]});
  }
}

}  // namespace sparsa::detail
