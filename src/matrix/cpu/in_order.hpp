// Taking over index arrays that are in CSR order already, as most are, in one pass each. Whatever
// is out of order or out of range gives nothing, and is left to the general way, which says why.
#pragma once

#include <optional>

#include "backend/segments.hpp"
#include "matrix/index_list.hpp"

namespace sparsa::detail::cpu {

/// A zero-based copy of indices that are below `bound`, and rise within each segment.
[[nodiscard]] std::optional<Buffer<Index>> copy_if_rising(
    Segments segments, Indices indices, Offset bound, Base base);

/// Where each of the `bound` numbers starts in a list that never falls.
[[nodiscard]] std::optional<Buffer<Offset>> offsets_if_sorted(
    Indices indices, Offset bound, Base base);

}  // namespace sparsa::detail::cpu
