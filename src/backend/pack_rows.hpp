#pragma once

#include "backend/ordering.hpp"
#include "backend/patterns.hpp"
#include "backend/row_packs.hpp"

namespace sparsa::detail {

SPARSA_SHARED Offset lanes_for(Offset entries) {
  return std::max<Offset>(ceil_div(entries, entries_per_lane), 1);
}

template <class Rows>
concept PackableRows = requires(const Rows rows, Index i) {
  // 0 leaves the row out. More than a warp counts as one.
  { rows.lanes(i) } -> std::same_as<Offset>;
  { rows.begins_pack(i) } -> std::same_as<bool>;
};

/// Rows that one thread packs. A pack never spans two windows.
inline constexpr int pack_window = 128;

/// What rows ask for, a byte each, so that the thread takes few loads.
struct alignas(16) Claims {
  static constexpr int count = 16;
  static constexpr int begins_pack = 128;  ///< Added to the lanes.
  std::uint8_t of[count];
};

/// Packs a window greedily, into `packs` unless that is null. Returns their number.
SPARSA_SHARED int pack_window_of(const Claims* claims, Offset window, RowPack* packs) {
  int made = 0;
  int used = lanes_per_pack;
  RowPack open{};
  for (Offset first = window * pack_window; first < (window + 1) * pack_window;
      first += Claims::count) {
    const Claims some = claims[first / Claims::count];
    for (int k = 0; k < Claims::count; ++k) {
      const int lanes = some.of[k] % Claims::begins_pack;
      if (lanes == 0) {
        used = lanes_per_pack;
        continue;
      }
      if (used + some.of[k] > lanes_per_pack) {
        open = {static_cast<Index>(first + k), 0};
        used = 0;
        ++made;
      }
      open.heads |= 1U << used;
      used += lanes;
      if (packs != nullptr) packs[made - 1] = open;
    }
  }
  return made;
}

template <PackableRows Rows>
Buffer<RowPack> pack_rows(const Device& device, Index count, Rows rows) {
  const Offset windows = ceil_div(count, pack_window);
  Buffer<Claims> claims(device, windows * (pack_window / Claims::count));
  Claims* claim = claims.data();
  for_each(device, windows * pack_window, SPARSA_KERNEL((Offset i), {
    const Offset lanes = i < count ? std::min(rows.lanes(i), Offset{lanes_per_pack}) : 0;
    claim[i / Claims::count].of[i % Claims::count] = static_cast<std::uint8_t>(
        lanes > 0 && rows.begins_pack(i) ? lanes + Claims::begins_pack : lanes);
  }));
  Buffer<Offset> counts(device, windows + 1);
  Offset* before = counts.data();
  for_each(device, windows,
      SPARSA_KERNEL((Offset w), { before[w] = pack_window_of(claim, w, nullptr); }), pack_window);
  Buffer<RowPack> packs(device, counts_to_offsets(counts));
  RowPack* first = packs.data();
  for_each(device, windows,
      SPARSA_KERNEL((Offset w), { pack_window_of(claim, w, first + before[w]); }), pack_window);
  return packs;
}

}  // namespace sparsa::detail
