#include "matrix/cpu/in_order.hpp"

#include <numeric>
#include <type_traits>

#include "backend/cpu/parallel.hpp"

namespace sparsa::detail::cpu {
namespace {

/// A chunk stays in the first cache between its two loops.
constexpr Offset items_per_chunk = 4 * chunk_size;

/// The caller's indices, of which `bound` from `base` on are in range.
template <class Item>
struct Given {
  using Unsigned = std::make_unsigned_t<Item>;

  const Item* items;
  Unsigned base;
  Unsigned bound;

  [[nodiscard]] Unsigned operator[](Offset i) const { return items[i] - base; }
  [[nodiscard]] int is_outside(Offset i) const { return (*this)[i] >= bound ? 1 : 0; }
  [[nodiscard]] int fails_to_rise(Offset i) const { return items[i - 1] >= items[i] ? 1 : 0; }
};

template <class Use>
auto with_width(Indices indices, Offset bound, Base base, const Use& use) {
  const auto as = [&]<class Item>(Item /*zero*/) {
    using Unsigned = typename Given<Item>::Unsigned;
    return use(Given<Item>{static_cast<const Item*>(indices.data), base == Base::one ? 1U : 0U,
        static_cast<Unsigned>(bound)});
  };
  return indices.width == sizeof(Index) ? as(Index{}) : as(Offset{});
}

/// Copies, and counts the faults. Those at the start of a segment are none, and are taken off
/// again: that keeps the long loop free of branches.
template <class Item>
SPARSA_VECTORISED Offset copy_chunk(
    const Segments segments, const Given<Item> given, Offset begin, Offset end, Index* out) {
  int faults = given.is_outside(begin);
  out[begin] = static_cast<Index>(given[begin]);
  begin = std::max<Offset>(begin, 1);
#pragma GCC ivdep
  for (Offset i = begin; i < end; ++i) {
    out[i] = static_cast<Index>(given[i]);
    faults += given.is_outside(i) + given.fails_to_rise(i);
  }
  const Offset* start = segments.offsets + lower_bound(segments.offsets, 0, segments.count, begin);
  for (; *start < end; ++start) faults -= start[0] < start[1] ? given.fails_to_rise(*start) : 0;
  return faults;
}

template <class Item>
SPARSA_VECTORISED Offset count_unsorted(const Given<Item> given, Offset begin, Offset end) {
  int faults = given.is_outside(begin);
  for (Offset i = std::max<Offset>(begin, 1); i < end; ++i)
    faults += given.is_outside(i) + (given.items[i - 1] > given.items[i] ? 1 : 0);
  return faults;
}

/// Each item marks the end of its number, and the last mark stays. A number that never comes ends
/// where the one before it does.
template <class Item>
void mark_ends(const Given<Item> given, Offset begin, Offset end, Offset* ends) {
  const auto first = static_cast<Offset>(begin > 0 ? given[begin - 1] : 0);
  const auto last = static_cast<Offset>(given[end - 1]);
  std::fill(ends + first, ends + last, begin);
  for (Offset i = begin; static_cast<Offset>(given[i]) < last; ++i) ends[given[i]] = i + 1;
  std::inclusive_scan(
      ends + first, ends + last, ends + first, [](Offset a, Offset b) { return std::max(a, b); });
}

}  // namespace

std::optional<Buffer<Index>> copy_if_rising(
    Segments segments, Indices indices, Offset bound, Base base) {
  Buffer<Index> copy(Device::cpu(), indices.size);
  const Offset faults = with_width(indices, bound, base, [&](auto given) {
    return sum_chunks<Offset>(
        indices.size, items_per_chunk, indices.size, [&](Offset begin, Offset end) {
          return copy_chunk(segments, given, begin, end, copy.data());
        });
  });
  if (faults > 0) return {};
  return copy;
}

std::optional<Buffer<Offset>> offsets_if_sorted(Indices indices, Offset bound, Base base) {
  return with_width(indices, bound, base, [&](auto given) -> std::optional<Buffer<Offset>> {
    const Offset count = indices.size;
    const auto unsorted = [&](Offset begin, Offset end) {
      return count_unsorted(given, begin, end);
    };
    if (sum_chunks<Offset>(count, items_per_chunk, count, unsorted) > 0) return {};
    Buffer<Offset> offsets(Device::cpu(), bound + 1);
    Offset* ends = offsets.data() + 1;
    for_each_chunk(count, items_per_chunk, count,
        [&](Offset /*chunk*/, Offset begin, Offset end) { mark_ends(given, begin, end, ends); });
    offsets.data()[0] = 0;
    std::fill(ends + (count > 0 ? given[count - 1] : 0), ends + bound, count);
    return offsets;
  });
}

}  // namespace sparsa::detail::cpu
