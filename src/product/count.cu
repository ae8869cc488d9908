#include "product/count.hpp"

#include "backend/patterns.hpp"
#include "product/repeats.hpp"

namespace sparsa::detail {
namespace {

/// A row has at least the entries of the longest row of B that it takes.
Offset least_entries(const Device& device, ProductRows rows) {
  return reduce(device, rows.A.rows, SPARSA_KERNEL((Offset row), {
    Offset longest = 0;
    for (Offset entry = rows.A.offsets[row]; entry < rows.A.offsets[row + 1]; ++entry) {
      longest = std::max(longest, rows.terms(entry).size());
    }
    return longest;
  }));
}

/// See `ProductRows::set_counted`.
void end_counting(const Device& device, Offset* lengths, Offset count) {
  for_each(device, count, SPARSA_KERNEL((Offset i), { lengths[i] = -lengths[i]; }));
}

}  // namespace

void bound_lengths(const Device& device, const ProductRows& rows, Offset longest) {
  reduce_segments(device, rows.A.by_rows(),
      SPARSA_KERNEL((Index row, Offset entry),
          { return rows.leader(row) == row ? rows.terms(entry).size() : Offset{0}; }),
      SPARSA_KERNEL((Index row, Offset terms),
          {
            const bool is_skipped = rows.A.length(row) > longest && rows.leader(row) == row;
            rows.lengths[row] = is_skipped ? rows.B.cols : std::min<Offset>(terms, rows.B.cols);
          }),
      longest);
}

Extent extent_of(const Device& device, const ProductRows& rows, Range range) {
  return reduce(device, range.size(), SPARSA_KERNEL((Offset i), {
    const Offset length = rows.length(rows.leader(range.begin + i));
    return Extent{length, length};
  }));
}

std::optional<Offset> count_rows(
    const RowKernels& kernels, const ProductRows& rows, Offset most, Offset spare) {
  const Device& device = kernels.device();
  const Range all{0, rows.A.rows};
  const auto count = [&](Range range) {
    kernels.find_columns(rows, Bins(device, rows, range, spare), nullptr);
    if (device.is_cuda()) end_counting(device, rows.lengths + range.begin, range.size());
  };
  constexpr Offset longest_worth_bounding = 2048;  // One block of a GPU reads the whole row.
  bound_lengths(device, rows, longest_worth_bounding);
  if (all.size() * rows.B.cols <= most || extent_of(device, rows, all).entries <= most) {
    count(all);
  } else {
    if (const Offset least = least_entries(device, rows); least > most) return least;
    // In growing steps, so that a refusal costs little more than counting what would have fitted.
    Offset entries = 0;
    for (Range step; step.end < all.end;) {
      step = {step.end, std::min(all.end, 2 * step.end + ceil_div(all.end, 256))};
      count(step);
      entries += extent_of(device, rows, step).entries;
      if (entries > most) return entries;
    }
  }
  repeat_lengths(device, rows);
  return std::nullopt;
}

Offset end_of_chunk(const Device& device, Segments rows, Offset first, Offset entries) {
  return reduce(device, 1, SPARSA_KERNEL((Offset), {
    return segment_of(
        rows.offsets, static_cast<Index>(first), rows.count, rows.offsets[first] + entries);
  }));
}

}  // namespace sparsa::detail
