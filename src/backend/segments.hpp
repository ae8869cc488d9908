#pragma once

#include "backend/portable.hpp"

namespace sparsa::detail {

/// Consecutive runs of items, such as the rows of a CSR matrix.
struct Segments {
  const Offset* offsets;  ///< On the device: `count + 1` ascending numbers from 0 to `items`.
  Index count;
  Offset items;

  /// Or zero, if that is above `longest`.
  [[nodiscard]] SPARSA_SHARED Offset length(Offset segment, Offset longest) const {
    const Offset length = offsets[segment + 1] - offsets[segment];
    return length <= longest ? length : 0;
  }
};

}  // namespace sparsa::detail
