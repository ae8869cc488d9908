#include "multiply/slices.hpp"

#include "backend/ordering.hpp"
#include "backend/patterns.hpp"

namespace sparsa::detail {
namespace {

/// Deals out a row's entries between the diagonals and the slots.
struct RowDealer {
  PatternView A;
  const Index* diagonals;
  Index diagonal_count;
  Offset row_limit;

  /// Calls on_diagonal(diagonal, position) or in_slot(slot, position, column) for each entry.
  /// Returns the number of slots.
  template <class OnDiagonal, class InSlot>
  SPARSA_SHARED int deal(Offset row, const OnDiagonal& on_diagonal, const InSlot& in_slot) const {
    const Offset length = A.length(row);
    if (length > row_limit) return 0;
    const Index* columns = A.columns + A.offsets[row];
#ifndef __CUDA_ARCH__
    // Most rows of a grid have an entry on each diagonal, which the CPU can see without branches.
    Index differences = length == diagonal_count ? 0 : 1;
    for (Index d = 0; length == diagonal_count && d < diagonal_count; ++d)
      differences |= (columns[d] - static_cast<Index>(row)) ^ diagonals[d];
    if (differences == 0) {
      for (Index d = 0; d < diagonal_count; ++d) on_diagonal(d, d);
      return 0;
    }
#endif
    Index diagonal = 0;
    int slots = 0;
    for (int position = 0; position < length; ++position) {
      const Offset distance = columns[position] - row;
      while (diagonal < diagonal_count && diagonals[diagonal] < distance) ++diagonal;
      if (diagonal < diagonal_count && diagonals[diagonal] == distance) {
        on_diagonal(diagonal, position);
      } else {
        in_slot(slots++, position, columns[position]);
      }
    }
    return slots;
  }

  [[nodiscard]] SPARSA_SHARED int slots(Offset row) const {
    if (diagonal_count == 0) return A.length(row) > row_limit ? 0 : static_cast<int>(A.length(row));
    return deal(row, [](Index, int) {}, [](int, int, Index) {});
  }
};

RowDealer dealer_for(const Pattern& pattern, const SliceSizes& sizes) {
  return {pattern.view(), sizes.diagonals.data(), static_cast<Index>(sizes.diagonals.size()),
      sizes.choice.row_limit};
}

/// Fills in `row_slots` and `first_group`, and returns the number of groups.
Offset count_groups(const Pattern& pattern, SliceSizes& sizes) {
  const Device& device = pattern.device();
  const RowDealer dealer = dealer_for(pattern, sizes);
  const int block = sizes.choice.block;
  std::uint16_t* slots = sizes.row_slots.data();
  for_each(device, dealer.A.rows, SPARSA_KERNEL((Offset row), { slots[row] = dealer.slots(row); }),
      mean_length(dealer.A));

  Offset* widths = sizes.first_group.data();
  for_each(device, sizes.first_group.size() - 1,
      SPARSA_KERNEL((Offset slice),
          {
            const Offset height = slice_height();
            const Offset end = std::min<Offset>((slice + 1) * height, dealer.A.rows);
            int width = 0;
            for (Offset row = slice * height; row < end; ++row)
              width = std::max<int>(width, slots[row]);
            widths[slice] = width / block;
          }),
      sizes.height);
  return counts_to_offsets(sizes.first_group);
}

/// Fills in the sources. Returns the column of each index plus one, or 0 for padding.
Buffer<Index> place_entries(const Pattern& pattern, Slices& slices) {
  const RowDealer dealer = dealer_for(pattern, slices);
  const Offset stride = slices.diagonal_stride;
  const int block = slices.choice.block;
  auto columns = Buffer<Index>::zeros(pattern.device(), slices.groups * slices.height);
  Index* column_of = columns.data();
  const Offset* first_group = slices.first_group.data();
  std::uint16_t* diagonal_sources = slices.sources.data();
  std::uint16_t* slot_sources = diagonal_sources + slices.diagonal_values();
  for_each(pattern.device(), dealer.A.rows,
      SPARSA_KERNEL((Offset row),
          {
            const Offset height = slice_height();
            const Offset group = first_group[row / height];
            std::uint16_t* sources = slot_sources + group * block * height + row % height;
            Index* next_column = column_of + group * height + row % height;
            int next_block = 0;
            dealer.deal(
                row,
                [&](Index diagonal, int position) {
                  diagonal_sources[diagonal * stride + row] = position + 1;
                },
                [&](int slot, int position, Index column) {
                  sources[slot * height] = position + 1;
                  if (slot != next_block) return;
                  *next_column = column + 1;
                  next_column += height;
                  next_block += block;
                });
          }),
      mean_length(dealer.A));
  return columns;
}

/// Packs the columns into 16 bits where a group allows it. Padding takes its group's least column.
void compress(const Buffer<Index>& columns, Slices& slices) {
  const Device& device = columns.device();
  const Index* column_of = columns.data();
  Buffer<Offset> wide(device, slices.groups + 1);
  const Buffer<Index> least(device, slices.groups);
  Offset* wide_before = wide.data();
  Index* least_of = least.data();
  for_each(device, slices.groups,
      SPARSA_KERNEL((Offset group),
          {
            // Padding wraps round to the greatest unsigned number.
            unsigned lowest = ~0U;
            Index highest = 0;
            for (Offset lane = 0; lane < slice_height(); ++lane) {
              const Index column = column_of[group * slice_height() + lane] - 1;
              lowest = std::min(lowest, static_cast<unsigned>(column));
              highest = std::max(highest, column);
            }
            least_of[group] = static_cast<Index>(lowest);
            wide_before[group] = highest - lowest > 0xffff ? 1 : 0;
          }),
      slices.height);

  slices.high = Buffer<std::uint16_t>(device, counts_to_offsets(wide) * slices.height);
  Index* bases = slices.bases.data();
  std::uint16_t* low = slices.low.data();
  std::uint16_t* high = slices.high.data();
  for_each(device, columns.size(), SPARSA_KERNEL((Offset i), {
    const Offset height = slice_height();
    const Offset group = i / height;
    const Index column = std::max(column_of[i] - 1, least_of[group]);
    const Offset wide_group = wide_before[group];
    const bool is_wide = wide_before[group + 1] > wide_group;
    low[i] = is_wide ? column & 0xffff : column - least_of[group];
    if (is_wide) high[wide_group * height + i % height] = column >> 16;
    if (i % height == 0) bases[group] = is_wide ? ~static_cast<Index>(wide_group) : least_of[group];
  }));
}

/// An odd number of 32-value lines, so that a row's diagonals fall in different cache sets.
Offset stride_for(Offset rows) { return (ceil_div(rows, 32) | 1) * 32; }

}  // namespace

SliceSizes::SliceSizes(const Pattern& pattern, SliceChoice choice)
    : choice(std::move(choice)),
      height(pattern.device().is_cuda() ? gpu_slice_height : cpu_slice_height),
      diagonal_stride(stride_for(pattern.shape().rows)),
      diagonals(pattern.device(), this->choice.diagonals),
      first_group(pattern.device(), ceil_div(pattern.shape().rows, height) + 1),
      row_slots(pattern.device(), pattern.shape().rows) {
  groups = count_groups(pattern, *this);
}

Slices::Slices(const Pattern& pattern, SliceSizes sizes)
    : SliceSizes(std::move(sizes)),
      sources(Buffer<std::uint16_t>::zeros(pattern.device(), values())),
      bases(pattern.device(), groups),
      low(pattern.device(), groups * height),
      high(pattern.device()) {
  const Buffer<Index> columns = place_entries(pattern, *this);
  if (groups > 0) compress(columns, *this);
}

}  // namespace sparsa::detail
