#include "product/chunked_plan.hpp"

#include "backend/fail.hpp"
#include "backend/ordering.hpp"
#include "product/count.hpp"

namespace sparsa::detail {
namespace {

/// Its offsets do not start at zero, and its `nnz` is an estimate.
PatternView some_rows(PatternView A, Range rows) {
  A.nnz = A.nnz / A.rows * rows.size();
  A.offsets += rows.begin;
  A.rows = static_cast<Index>(rows.size());
  return A;
}

constexpr Offset no_limit = std::numeric_limits<Offset>::max();

}  // namespace

ChunkedPlan::ChunkedPlan(const Pattern& A, const Pattern& B, const Pattern& C, Budget& budget)
    : kernels_(A.device(), std::max(B.view().cols, C.view().cols), budget.value_size(),
          budget.left() / 4),
      columns_(A.device()) {
  const Device& device = A.device();
  const Shape shape{A.shape().rows, C.shape().cols};
  budget.allow(offset_bytes(shape.rows));
  budget.spend(kernels_.memory());

  // Each chunk replaces its rows' offsets among the bounds on A B by their lengths in the result.
  Buffer<Offset> offsets(device, shape.rows + 1);
  const Segments bounds = reserve(A.view(), B.view(), offsets, budget);
  const Offset most = room_for_entries(device, budget) - capacity();
  Offset entries = 0;
  for (Range rows; rows.end < shape.rows;) {
    rows = {rows.end, end_of_chunk(device, bounds, rows.end, capacity())};
    const Chunk& chunk = chunks_.emplace_back(make_chunk(rows, A.view(), B.view()));
    list_first(chunk, A.view(), B.view());
    const ProductRows second{
        .A = chunk.between, .B = C.view(), .lengths = offsets.data() + rows.begin};
    const std::optional<Offset> excess = count_rows(kernels_, second, most - entries, 0);
    if (excess) refuse_result(device, shape, entries + *excess, budget);
    entries += extent_of(device, second, {0, rows.size()}).entries;
    budget.spend(chunk.offsets);
  }

  Buffer<Index> columns(device, counts_to_offsets(offsets));
  for (Chunk& chunk : chunks_) {
    list_first(chunk, A.view(), B.view());
    const ProductRows second = second_rows(chunk, C.view(), offsets.data(), columns.data());
    chunk.second_bins = Bins(device, second, {0, chunk.rows.size()}, 0);
    kernels_.find_columns(second, chunk.second_bins, columns.data());
  }
  pattern_ = std::make_shared<Pattern>(shape, std::move(offsets), std::move(columns));
}

/// Sizes the buffer, and leaves in `bounds` the offsets that A B has at most.
Segments ChunkedPlan::reserve(
    const PatternView& A, const PatternView& B, Buffer<Offset>& bounds, Budget& budget) {
  const Device& device = bounds.device();
  const ProductRows rows{.A = A, .B = B, .lengths = bounds.data()};
  bound_lengths(device, rows, no_limit);
  const Extent extent = extent_of(device, rows, {0, A.rows});
  counts_to_offsets(bounds);

  // At worst each row is a chunk, with two offsets.
  const Offset for_offsets = A.rows * offset_bytes(1);
  const Offset least = for_offsets + extent.longest * budget.entry_size();
  if (least + budget.spent() > budget.cap()) {
    // The tables take a quarter, or their smallest size.
    fail_for_memory(
        "a budget of {} bytes is too small for this product of three matrices: "
        "{} would do",
        budget.cap(), least + std::max(least / 3 + 1, budget.spent()));
  }
  const Offset room = std::min(budget.left() - for_offsets, free_bytes(device) / 8);
  columns_ =
      Buffer<Index>(device, std::clamp(room / budget.entry_size(), extent.longest, extent.entries));
  budget.spend(capacity() * budget.entry_size());
  return {bounds.data(), A.rows, extent.entries};
}

ChunkedPlan::Chunk ChunkedPlan::make_chunk(
    Range rows, const PatternView& A, const PatternView& B) const {
  const Device& device = kernels_.device();
  Buffer<Offset> offsets(device, rows.size() + 1);
  ProductRows first{.A = some_rows(A, rows), .B = B, .lengths = offsets.data()};
  static_cast<void>(count_rows(kernels_, first, no_limit, 0));
  const PatternView between{
      first.A.rows, B.cols, counts_to_offsets(offsets), offsets.data(), columns_.data()};
  first.offsets = offsets.data();
  return {
      rows, std::move(offsets), between, Bins(device, first, {0, rows.size()}, 0), Bins(device)};
}

ProductRows ChunkedPlan::list_first(
    const Chunk& chunk, const PatternView& A, const PatternView& B) const {
  const ProductRows rows{.A = some_rows(A, chunk.rows),
      .B = B,
      .offsets = chunk.offsets.data(),
      .columns = columns_.data()};
  kernels_.find_columns(rows, chunk.first_bins, columns_.data());
  return rows;
}

}  // namespace sparsa::detail
