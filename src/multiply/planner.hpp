#pragma once

#include <optional>

#include "multiply/balanced_rows.hpp"
#include "multiply/slices.hpp"
#include "sparsa/matrix.hpp"

namespace sparsa::detail {

/// Each row's entries are in one of the two parts.
struct RowSplit {
  std::optional<Slices> slices;
  std::optional<BalancedRows> balanced;
  Offset balanced_entries = 0;
};

/// Chooses, among what `layout` allows, whatever moves the fewest bytes. It reads no values.
[[nodiscard]] RowSplit split_rows(const Pattern& pattern, Layout layout, std::size_t scalar_size);

}  // namespace sparsa::detail
