// The positions of a matrix's entries, apart from their values and scalar type.
#pragma once

#include <algorithm>
#include <memory>
#include <string_view>

#include "backend/segments.hpp"
#include "backend/storage.hpp"

namespace sparsa::detail {

/// Refuses a negative size, or one beyond 32-bit indices.
Shape checked(Shape shape);

/// A pattern as kernels see it.
struct PatternView {
  Index rows;
  Index cols;
  Offset nnz;
  const Offset* offsets;
  const Index* columns;

  [[nodiscard]] Segments by_rows() const { return {offsets, rows, nnz}; }
  [[nodiscard]] SPARSA_SHARED Offset length(Offset row) const {
    return offsets[row + 1] - offsets[row];
  }

  /// The position of entry (row, column), or -1.
  [[nodiscard]] SPARSA_SHARED Offset find(Offset row, Offset column) const {
    const Offset end = offsets[row + 1];
    const Offset entry = lower_bound(columns, offsets[row], end, column);
    return entry < end && columns[entry] == column ? entry : -1;
  }
};

template <class N>
struct CsrView : PatternView {
  const N* values;
};

inline Offset mean_length(const PatternView& A) { return ceil_div(A.nnz, std::max(A.rows, 1)); }

/// CSR offsets and columns, each row's ascending and distinct. It never changes, so copies of a
/// matrix share it.
class Pattern {
 public:
  Pattern(Shape shape, Buffer<Offset> offsets, Buffer<Index> columns);

  /// Borrows arrays on the device.
  Pattern(Shape shape, std::span<const Offset> offsets, std::span<const Index> columns,
      const Device& device);

  [[nodiscard]] const Device& device() const { return offsets_.device(); }
  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] Offset nnz() const { return nnz_; }

  [[nodiscard]] PatternView view() const {
    return {static_cast<Index>(shape_.rows), static_cast<Index>(shape_.cols), nnz_,
        offsets_.address<Offset>(), columns_.address<Index>()};
  }

  Access<const Offset> offsets(Side side) const { return {offsets_, side, Intent::read}; }
  Access<const Index> columns(Side side) const { return {columns_, side, Intent::read}; }

 private:
  Shape shape_;
  Offset nnz_;
  mutable Storage offsets_;
  mutable Storage columns_;
};

}  // namespace sparsa::detail
