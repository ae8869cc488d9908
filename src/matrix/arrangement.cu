#include "matrix/arrangement.hpp"

#include "backend/fail.hpp"
#include "backend/ordering.hpp"
#include "backend/patterns.hpp"

namespace sparsa::detail {
namespace {

bool ascend(const Buffer<std::uint64_t>& keys) {
  const std::uint64_t* key = keys.data();
  const First descent = reduce(keys.device(), keys.size(),
      SPARSA_KERNEL((Offset i), { return First::where(i > 0 && key[i] < key[i - 1], i); }));
  return !descent.found();
}

SPARSA_SHARED Offset begins_entry(KeyFormat format, const std::uint64_t* key, Offset i) {
  return key[i] != format.key(-1, -1) && (i == 0 || key[i] != key[i - 1]) ? 1 : 0;
}

}  // namespace

Buffer<std::uint64_t> keys_of(
    const Device& device, KeyFormat format, IndexView rows, IndexView columns, Offset count) {
  Buffer<std::uint64_t> keys(device, count);
  std::uint64_t* key = keys.data();
  for_each(device, count, SPARSA_KERNEL((Offset i), { key[i] = format.key(rows[i], columns[i]); }));
  return keys;
}

Arrangement arrange(KeyFormat format, Buffer<std::uint64_t> keys) {
  const Device device = keys.device();
  const Offset items = keys.size();
  Buffer<Offset> sources = sort_keys(keys, ascend(keys) ? 0 : format.bits());
  const std::uint64_t* key = keys.data();

  // Each run of equal keys becomes an entry. Often each item is one, and they need no counting.
  const Offset nnz =
      reduce(device, items, SPARSA_KERNEL((Offset i), { return begins_entry(format, key, i); }));
  Buffer<Offset> runs_before(device, nnz < items ? items + 1 : 0);
  Offset* before = runs_before.data();
  if (before != nullptr) {
    for_each(
        device, items, SPARSA_KERNEL((Offset i), { before[i] = begins_entry(format, key, i); }));
    counts_to_offsets(runs_before);
  }

  Buffer<Offset> offsets(device, format.shape.rows + 1);
  Buffer<Index> columns(device, nnz);
  Buffer<Offset> starts(device, nnz + 1);
  Offset* offset = offsets.data();
  Index* column = columns.data();
  Offset* start = starts.data();
  for_each(device, items, SPARSA_KERNEL((Offset i), {
    if (before != nullptr && before[i + 1] == before[i]) return;
    const Offset entry = before != nullptr ? before[i] : i;
    column[entry] = format.column(key[i]);
    start[entry] = i;
  }));
  // The CPU bisects for one row in many, and walks on from there.
  const Offset each = device.is_cuda() ? 1 : 256;
  const auto find_rows = SPARSA_KERNEL((Offset group), {
    Offset first = lower_bound(key, 0, items, format.key(group * each, 0));
    for (Offset row = group * each; row < (group + 1) * each && row <= format.shape.rows; ++row) {
      while (first < items && key[first] < format.key(row, 0)) ++first;
      offset[row] = before != nullptr ? before[first] : first;
      if (row == format.shape.rows) start[nnz] = first;
    }
  });
  for_each(device, ceil_div(offsets.size(), each), find_rows, each);
  const Offset used = fetch(device, start + nnz);
  return {std::make_shared<Pattern>(format.shape, std::move(offsets), std::move(columns)),
      std::move(starts), std::move(sources), items, used};
}

Arrangement invert(const Device& device, const IndexList& list, Offset bound) {
  const KeyFormat format(Shape{1, bound});
  const IndexView index = list.view();
  Buffer<std::uint64_t> keys(device, list.size());
  std::uint64_t* key = keys.data();
  for_each(device, list.size(), SPARSA_KERNEL((Offset i), { key[i] = format.key(0, index[i]); }));
  return arrange(format, std::move(keys));
}

void refuse_repeats(const Arrangement& list, Argument argument) {
  const Device& device = list.pattern->device();
  const PatternView distinct = list.pattern->view();
  if (distinct.nnz == list.items) return;
  const Offset* start = list.starts.data();
  const First repeated = reduce(device, distinct.nnz,
      SPARSA_KERNEL((Offset e), { return First::where(start[e + 1] - start[e] > 1, e); }));
  const Offset* places = list.sources.data() + fetch(device, start + repeated.position);
  fail("{0}: {1}[{2}] and {1}[{3}] are both {4}, but a permutation holds each number once",
      argument.operation, argument.name, fetch(device, places), fetch(device, places + 1),
      fetch(device, distinct.columns + repeated.position));
}

void drop_replaced(Arrangement& arrangement, const Buffer<Mode>& modes) {
  const Device& device = modes.device();
  const Offset used = arrangement.used;
  const Offset nnz = arrangement.pattern->nnz();
  const Mode* mode = modes.data();
  const Offset* source = arrangement.sources.data();
  Offset* start = arrangement.starts.data();

  Buffer<Offset> inserts_before(device, used + 1);
  Offset* inserts = inserts_before.data();
  for_each(device, used,
      SPARSA_KERNEL((Offset i), { inserts[i] = mode[source[i]] == Mode::insert ? 1 : 0; }));
  if (counts_to_offsets(inserts_before) == 0) return;

  // An item stays if no insert lies between it and the end of its entry.
  Buffer<Offset> kept_before(device, used + 1);
  Offset* kept = kept_before.data();
  for_each(device, used, SPARSA_KERNEL((Offset i), {
    const Offset end = start[lower_bound(start, 0, nnz, i + 1)];
    kept[i] = inserts[end] == inserts[i + 1] ? 1 : 0;
  }));
  Buffer<Offset> survivors(device, counts_to_offsets(kept_before));
  Offset* survivor = survivors.data();
  for_each(device, used, SPARSA_KERNEL((Offset i), {
    if (kept[i + 1] > kept[i]) survivor[kept[i]] = source[i];
  }));
  for_each(device, nnz + 1, SPARSA_KERNEL((Offset e), { start[e] = kept[start[e]]; }));
  arrangement.used = survivors.size();
  arrangement.sources = std::move(survivors);
}

}  // namespace sparsa::detail
