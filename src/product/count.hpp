// The lengths of a product's rows.
#pragma once

#include <optional>

#include "product/kernels.hpp"

namespace sparsa::detail {

/// Sets each leader's length to a bound: its terms, or the columns of B if those are fewer or the
/// row of A has more than `longest` entries.
void bound_lengths(const Device& device, const ProductRows& rows, Offset longest);

/// The sum and the greatest of some rows' lengths.
struct Extent {
  Offset entries = 0;
  Offset longest = 0;

  SPARSA_SHARED friend Extent operator+(Extent a, Extent b) {
    return {a.entries + b.entries, std::max(a.longest, b.longest)};
  }
};

[[nodiscard]] Extent extent_of(const Device& device, const ProductRows& rows, Range range);

/// Fills in `rows.lengths`. If they add up to more than `most`, it stops as soon as that shows, and
/// returns how many entries there are at least.
[[nodiscard]] std::optional<Offset> count_rows(
    const RowKernels& kernels, const ProductRows& rows, Offset most, Offset spare);

/// The end of the longest run of rows from `first` with at most `entries`.
[[nodiscard]] Offset end_of_chunk(
    const Device& device, Segments rows, Offset first, Offset entries);

}  // namespace sparsa::detail
