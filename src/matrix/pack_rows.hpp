#pragma once

#include "backend/ordering.hpp"
#include "backend/patterns.hpp"
#include "matrix/row_packs.hpp"

namespace sparsa::detail {

SPARSA_SHARED Offset lanes_for(Offset entries) {
  return std::max<Offset>(ceil_div(entries, entries_per_lane), 1);
}

template <class Rows>
concept PackableRows = requires(const Rows rows, Index i) {
  {
    rows.lanes(i)
  } -> std::same_as<Offset>;  // 0 leaves the row out. More than a warp counts as one.
  { rows.begins_pack(i) } -> std::same_as<bool>;
};

/// Rows that one thread packs. A pack never spans two windows.
inline constexpr Offset pack_window = 128;

/// Packs a window greedily, into `packs` unless that is null. Returns their number.
template <PackableRows Rows>
SPARSA_SHARED Offset pack_window_of(const Rows& rows, Index count, Offset window, RowPack* packs) {
  constexpr Offset full = lanes_per_pack;
  Offset made = 0;
  Offset used = full;
  RowPack open{};
  const Offset end = std::min<Offset>((window + 1) * pack_window, count);
  const auto add = [&](Index i, Offset lanes) {
    if (lanes == 0) {
      used = full;
      return;
    }
    if (used + lanes > full || rows.begins_pack(i)) {
      open = {i, 0};
      used = 0;
      ++made;
    }
    open.heads |= 1U << used;
    used += lanes;
    if (packs != nullptr) packs[made - 1] = open;
  };
  constexpr int batch = 8;  // Whose loads overlap.
  for (Offset first = window * pack_window; first < end; first += batch) {
    Offset lanes[batch];
    for (int k = 0; k < batch; ++k) lanes[k] = rows.lanes(std::min(first + k, end - 1));
    for (int k = 0; k < batch; ++k) add(first + k, first + k < end ? lanes[k] : 0);
  }
  return made;
}

template <PackableRows Rows>
Buffer<RowPack> pack_rows(const Device& device, Index count, Rows rows) {
  const Offset windows = ceil_div(count, pack_window);
  Buffer<Offset> counts(device, windows + 1);
  Offset* before = counts.data();
  for_each(device, windows,
      SPARSA_KERNEL((Offset w), { before[w] = pack_window_of(rows, count, w, nullptr); }),
      pack_window);
  Buffer<RowPack> packs(device, counts_to_offsets(counts));
  RowPack* first = packs.data();
  for_each(device, windows,
      SPARSA_KERNEL((Offset w), { pack_window_of(rows, count, w, first + before[w]); }),
      pack_window);
  return packs;
}

}  // namespace sparsa::detail
