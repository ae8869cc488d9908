// A pattern for rows whose entries are independent of each other.
#pragma once

#include <bit>

#include "product/rows.hpp"

namespace sparsa::detail {

/// Gives each row a team for about `width` items at a time: `for_each` runs over `threads(rows)`.
/// On the CPU a team is one thread.
class Teams {
 public:
  Teams(const Device& device, Offset width)
      : shift_(device.is_cuda() ? std::bit_width(std::clamp<std::size_t>(width, 1, 32) - 1) : 0) {}

  [[nodiscard]] Offset threads(Offset rows) const { return rows << shift_; }
  [[nodiscard]] SPARSA_SHARED Offset row(Offset thread) const { return thread >> shift_; }
  [[nodiscard]] SPARSA_SHARED Team team(Offset thread) const {
    return {static_cast<int>(thread & ((1 << shift_) - 1)), 1 << shift_};
  }

 private:
  int shift_;
};

}  // namespace sparsa::detail
