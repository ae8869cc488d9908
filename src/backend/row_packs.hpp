// Each row gets lanes in proportion to its length, and consecutive rows are packed into a warp.
#pragma once

#include <cstdint>

#include "sparsa/types.hpp"

namespace sparsa::detail {

inline constexpr int lanes_per_pack = 32;

/// What a lane loads in one batch. 2 and 8 were slower on an H200.
inline constexpr int entries_per_lane = 4;

/// Consecutive rows of some list. The last one also takes the lanes that are left over.
struct alignas(8) RowPack {
  Index first;
  std::uint32_t heads;  ///< A bit for each lane at which a row begins.
};

}  // namespace sparsa::detail
