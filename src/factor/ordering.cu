#include "factor/ordering.hpp"

#include <numeric>

#include "backend/fail.hpp"
#include "backend/log.hpp"
#include "backend/patterns.hpp"
#include "factor/host/host.hpp"
#include "factor/multicolor.hpp"
#include "matrix/arrangement.hpp"
#include "matrix/diagonal.hpp"
#include "matrix/mirrors.hpp"

namespace sparsa::detail {
namespace {

struct HasTwin {
  SPARSA_SHARED bool operator()(const MirrorPair& pair) const { return pair.twin >= 0; }
};

bool is_symmetric(const Pattern& pattern) {
  return all_mirror_pairs(pattern.device(), pattern.view(), HasTwin{});
}

SharedPattern with_mirror_image(const Pattern& pattern) {
  const PatternView A = pattern.view();
  const KeyFormat format(pattern.shape());
  Buffer<std::uint64_t> keys(pattern.device(), 2 * A.nnz);
  std::uint64_t* key = keys.data();
  for_each_item(pattern.device(), A.by_rows(), SPARSA_KERNEL((Index row, Offset e), {
    key[e] = format.key(row, A.columns[e]);
    key[A.nnz + e] = format.key(A.columns[e], row);
  }));
  return arrange(format, std::move(keys)).pattern;
}

Buffer<Index> host_order(const Pattern& graph, Ordering ordering) {
  const auto offsets = graph.offsets(Side::host);
  const auto columns = graph.columns(Side::host);
  const HostPattern on_host{{offsets.data(), offsets.size()}, {columns.data(), columns.size()}};
  return {graph.device(), order_on_host(on_host, ordering)};
}

}  // namespace

SharedPattern symmetrized(const SharedPattern& pattern) {
  return pattern_with_diagonal(is_symmetric(*pattern) ? pattern : with_mirror_image(*pattern));
}

SharedPattern reordered(const SharedPattern& pattern, const Buffer<Index>& order) {
  if (order.size() == 0) return pattern;
  const PatternView A = pattern->view();
  const KeyFormat format(pattern->shape());
  const Buffer<Index> places = inverse_of(order);
  Buffer<std::uint64_t> keys(pattern->device(), A.nnz);
  const Index* place = places.data();
  std::uint64_t* key = keys.data();
  for_each_item(pattern->device(), A.by_rows(), SPARSA_KERNEL((Index row, Offset e), {
    key[e] = format.key(place[row], place[A.columns[e]]);
  }));
  return arrange(format, std::move(keys)).pattern;
}

Buffer<Index> order_rows(const SharedPattern& pattern, Ordering ordering) {
  const Device& device = pattern->device();
  const bool as_given = ordering == Ordering::natural || ordering == Ordering::automatic;
  if (as_given || pattern->shape().rows == 0) return Buffer<Index>(device);
  const Logged logged("MatGetOrdering", device);
  const SharedPattern graph = symmetrized(pattern);
  return ordering == Ordering::multicolor ? order_by_color(*graph) : host_order(*graph, ordering);
}

std::vector<Index> spelt_out(const Buffer<Index>& order, Index rows) {
  if (order.size() > 0) return order.to_host();
  std::vector<Index> identity(rows);
  std::iota(identity.begin(), identity.end(), 0);
  return identity;
}

Buffer<Index> inverse_of(const Buffer<Index>& order) {
  Buffer<Index> places(order.device(), order.size());
  const Index* row = order.data();
  Index* place = places.data();
  for_each(order.device(), order.size(),
      SPARSA_KERNEL((Offset i), { place[row[i]] = static_cast<Index>(i); }));
  return places;
}

Buffer<Index> checked_permutation(
    Indices list, Index count, const Device& device, std::string_view name) {
  const Argument argument{"permutations", name};
  if (list.size != count) {
    fail("{}: {} has {} items, but must have {}", argument.operation, name, list.size, count);
  }
  const IndexList in_range(device, list, count, argument);
  refuse_repeats(invert(device, in_range, count), argument);
  Buffer<Index> copy(device, count);
  const IndexView from = in_range.view();
  Index* to = copy.data();
  for_each(device, count, SPARSA_KERNEL((Offset i), { to[i] = from[i]; }));
  return copy;
}

}  // namespace sparsa::detail
