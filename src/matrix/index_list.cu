#include "matrix/index_list.hpp"

#include "backend/fail.hpp"
#include "backend/patterns.hpp"

namespace sparsa::detail {
namespace {

Offset fetch_index(const Device& device, IndexView indices, Offset i) {
  return indices.width == sizeof(Index)
             ? fetch(device, static_cast<const Index*>(indices.data) + i)
             : fetch(device, static_cast<const Offset*>(indices.data) + i);
}

First first_refused(
    const Device& device, IndexView indices, Offset count, Bounds range, Negative negative) {
  return reduce(device, count, SPARSA_KERNEL((Offset i), {
    return First::where(!range.admits(indices.as_given(i), negative), i);
  }));
}

/// What offset i of 0 to `last` may be, if all must ascend through `whole`.
SPARSA_SHARED Bounds offset_range(Offset i, Offset last, Offset previous, Bounds whole) {
  return {i == last ? whole.high : previous, i == 0 ? whole.low : whole.high};
}

}  // namespace

std::string Bounds::demand() const {
  if (low > high) return "the shape leaves no room for any entry";
  if (low == high) return fmt::format("must be {}", low);
  return fmt::format("must be from {} to {}", low, high);
}

IndexList::IndexList(const Device& device, Indices indices, Offset bound, Argument argument,
    Base base, Negative negative)
    : bytes_(device, bytes_of(indices)),
      view_{bytes_.data(), indices.width, first_number(base)},
      size_(indices.size) {
  const Bounds range{view_.base, view_.base + bound - 1};
  const First bad = first_refused(device, view_, indices.size, range, negative);
  if (!bad.found()) return;
  fail("{}: {}[{}] is {}, but {}", argument.operation, argument.name, bad.position,
      fetch_index(device, view_, bad.position), range.demand());
}

Buffer<Offset> checked_offsets(const Device& device, Indices offsets, Offset segments, Offset items,
    std::string_view operation, Base base) {
  if (offsets.size != segments + 1) {
    fail("{}: offsets has {} items, but must have {}", operation, offsets.size, segments + 1);
  }
  const Staged<std::byte> bytes(device, bytes_of(offsets));
  const IndexView given{bytes.data(), offsets.width, first_number(base)};
  const Bounds whole{given.base, given.base + items};
  Buffer<Offset> result(device, offsets.size);
  Offset* offset = result.data();
  const First bad = reduce(device, offsets.size, SPARSA_KERNEL((Offset i), {
    offset[i] = std::max(given.as_given(i), given.base) - given.base;
    const Offset previous = i == 0 ? whole.low : given.as_given(i - 1);
    return First::where(!offset_range(i, segments, previous, whole).admits(given.as_given(i)), i);
  }));
  if (bad.found()) {
    const Offset i = bad.position;
    const Offset previous = i == 0 ? whole.low : fetch_index(device, given, i - 1);
    fail("{}: offsets[{}] is {}, but {}: the offsets of {} entries ascend from {} to {}", operation,
        i, fetch_index(device, given, i), offset_range(i, segments, previous, whole).demand(),
        items, whole.low, whole.high);
  }
  return result;
}

}  // namespace sparsa::detail
