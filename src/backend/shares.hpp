// A rank's part of each column's sum, on its way to the other ranks.
#pragma once

#include <algorithm>

#include "backend/collectives.hpp"

namespace sparsa::detail {

/// Zeros that the host and kernels can both use, until this thread's next call.
[[nodiscard]] std::byte* zeros_for_messages(const Device& device, std::size_t bytes);

/// Empty for a rank that is alone.
template <class Sum>
struct Shares {
  Sum* sums = nullptr;
  bool* is_kept = nullptr;  ///< Not for an idle column, which the host cannot otherwise tell.
  std::size_t columns = 0;

  static Shares room(const Device& device, const Communicator& ranks, std::size_t columns) {
    if (ranks.is_alone()) return {};
    auto* sums = reinterpret_cast<Sum*>(zeros_for_messages(device, columns * (sizeof(Sum) + 1)));
    return {sums, reinterpret_cast<bool*>(sums + columns), columns};
  }

  SPARSA_SHARED void keep(Offset column, Sum sum) const {
    sums[column] = sum;
    is_kept[column] = true;
  }

  /// finish(column, total) for those that were kept, which are the same on every rank.
  template <class Finish>
  void combine(const Device& device, const Communicator& ranks, const Finish& finish) const {
    if (sums == nullptr) return;
    device.synchronize();
    if (std::count(is_kept, is_kept + columns, true) == 0) return;
    sum_each_over<Sum>(ranks, {sums, columns});
    for (std::size_t column = 0; column < columns; ++column) {
      if (is_kept[column]) finish(static_cast<Offset>(column), sums[column]);
    }
  }
};

}  // namespace sparsa::detail
