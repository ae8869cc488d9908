#include "product/slot_map.hpp"

#include "backend/ordering.hpp"
#include "backend/patterns.hpp"
#include "product/budget.hpp"

namespace sparsa::detail {
namespace {

/// The CPU's table finds a slot almost as fast, so there a map pays only if many rows share it.
constexpr Offset least_cpu_run = 16;

/// The bytes of each map, rounded so that wide slots are aligned.
Buffer<Offset> map_sizes(const Device& device, ProductRows rows) {
  Buffer<Offset> sizes(device, Offset{rows.A.rows} + 1);
  Offset* size = sizes.data();
  const Offset least_run = device.is_cuda() ? 1 : least_cpu_run;
  const auto terms_of = SPARSA_KERNEL((Index row, Offset entry), {
    const Offset last = row + least_run - 1;
    const bool is_mapped = last < rows.A.rows && rows.leader(last) == row;
    return is_mapped ? rows.terms(entry).size() : Offset{0};
  });
  reduce_segments(device, rows.A.by_rows(), terms_of,
      SPARSA_KERNEL((Index row, Offset terms),
          {
            const Offset bytes =
                RowSlots::is_wide(rows.length(row)) ? 2 * terms : terms + terms % 2;
            size[row] = rows.size(row) <= longest_short_row ? bytes : 0;
          }),
      longest_short_row);
  return sizes;
}

}  // namespace

SlotMap::SlotMap(const ProductRows& rows, Buffer<Index>& leaders, Offset spare)
    : leaders_(leaders.device()), starts_(leaders.device()), bytes_(leaders.device()) {
  const Device device = leaders.device();
  spare -= std::ssize(leaders.bytes()) + offset_bytes(rows.A.rows);
  if (spare <= 0 || (!device.is_cuda() && leaders.size() == 0)) return;
  Buffer<Offset> starts = map_sizes(device, rows);
  const Offset wanted = counts_to_offsets(starts);
  if (wanted == 0) return;
  leaders_ = std::move(leaders);
  starts_ = std::move(starts);
  bytes_ = Buffer<std::uint8_t>(device, std::min(wanted, spare));
  is_whole_ = device.is_cuda() && wanted <= spare;
}

}  // namespace sparsa::detail
