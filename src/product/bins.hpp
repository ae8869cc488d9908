// Rows sorted by size, so that each kernel's rows take about the same work and memory.
#pragma once

#include <vector>

#include "backend/buffer.hpp"
#include "product/rows.hpp"

namespace sparsa::detail {

/// The rows whose size is in (above, longest]. They are found among `candidates`.
struct Bin {
  const Index* list;  ///< Null if the candidates are consecutive rows from `first`.
  Index first;
  Index candidates;
  Index members;
  Index above;
  Index longest;
  Index widest;  ///< Their greatest length, which a size may exceed.

  /// The row of a candidate, or -1 if it is not in this bin, or no longer.
  [[nodiscard]] SPARSA_SHARED Index row(const ProductRows& rows, Offset candidate) const {
    if (candidate >= candidates) return -1;
    if (list != nullptr) return rows.is_counted(list[candidate]) ? -1 : list[candidate];
    const auto row = static_cast<Index>(first + candidate);
    const Index size = rows.size(row);
    return size > above && size <= longest ? row : -1;
  }
};

/// The bins that have rows, smallest rows first. The CPU has one for all.
class Bins {
 public:
  explicit Bins(const Device& device) : lists_(device) {}

  /// Lists the rows of all but the fullest bin, if that takes at most `spare` bytes.
  Bins(const Device& device, const ProductRows& rows, Range range, Offset spare);

  [[nodiscard]] auto begin() const { return bins_.begin(); }
  [[nodiscard]] auto end() const { return bins_.end(); }
  [[nodiscard]] const Allocation& memory() const { return lists_; }

 private:
  std::vector<Bin> bins_;
  Buffer<Index> lists_;
};

}  // namespace sparsa::detail
