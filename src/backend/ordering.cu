#include "backend/ordering.hpp"

#include "backend/patterns.hpp"

namespace sparsa::detail {

Offset counts_to_offsets(Buffer<Offset>& counts) {
  return counts.device().context().exclusive_scan(counts.span());
}

Buffer<Index> positions_of_ones(Buffer<Offset> flags) {
  Buffer<Index> positions(flags.device(), counts_to_offsets(flags));
  const Offset* before = flags.data();
  Index* out = positions.data();
  for_each(flags.device(), flags.size() - 1, SPARSA_KERNEL((Offset i), {
    if (before[i + 1] > before[i]) out[before[i]] = static_cast<Index>(i);
  }));
  return positions;
}

Buffer<Offset> sort_keys(Buffer<std::uint64_t>& keys, int bits) {
  const Device device = keys.device();
  const Offset count = keys.size();
  Buffer<Offset> sources(device, count);
  Offset* source = sources.data();
  for_each(device, count, SPARSA_KERNEL((Offset i), { source[i] = i; }));
  if (count == 0 || bits == 0) return sources;

  Buffer<std::uint64_t> spare_keys(device, count);
  Buffer<Offset> spare_sources(device, count);
  const Pairs sorted = device.context().sort(
      {keys.data(), sources.data()}, {spare_keys.data(), spare_sources.data()}, count, bits);
  if (sorted.keys != keys.data()) keys = std::move(spare_keys);
  if (sorted.payloads != sources.data()) sources = std::move(spare_sources);
  return sources;
}

}  // namespace sparsa::detail
