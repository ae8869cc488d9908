// How much memory a product may use.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>

#include "backend/buffer.hpp"
#include "backend/fail.hpp"

namespace sparsa::detail {

/// The workspace may be as large as the operands and what is known of the result, up to a cap.
class Budget {
 public:
  /// Starts with nothing to spend. `value_size` is that of the result's scalars.
  explicit Budget(std::size_t value_size, std::optional<std::size_t> cap = {})
      : value_size_(static_cast<Offset>(value_size)),
        cap_(static_cast<Offset>(std::min<std::size_t>(cap.value_or(unlimited), unlimited))) {}

  [[nodiscard]] Offset value_size() const { return value_size_; }
  [[nodiscard]] Offset entry_size() const { return value_size_ + Offset{sizeof(Index)}; }
  [[nodiscard]] Offset cap() const { return cap_; }
  [[nodiscard]] Offset spent() const { return spent_; }
  [[nodiscard]] Offset left() const {
    return std::max<Offset>(std::min(cap_, allowed_) - spent_, 0);
  }

  void allow(Offset bytes) { allowed_ += bytes; }
  void spend(Offset bytes) { spent_ += bytes; }
  void spend(const Allocation& kept) { spend(std::ssize(kept.bytes())); }

 private:
  static constexpr Offset unlimited = std::numeric_limits<Offset>::max();

  Offset value_size_;
  Offset cap_;
  Offset allowed_ = 0;
  Offset spent_ = 0;
};

inline Offset offset_bytes(Offset rows) { return (rows + 1) * Offset{sizeof(Offset)}; }

/// The device's memory, less what Sparsa holds there.
inline Offset free_bytes(const Device& device) {
  return static_cast<Offset>(device.context().memory_capacity()) -
         static_cast<Offset>(device.memory_use().bytes);
}

/// The entries that a result can have.
inline Offset room_for_entries(const Device& device, const Budget& budget) {
  return std::max<Offset>(free_bytes(device), 0) / budget.entry_size();
}

[[noreturn]] inline void refuse_result(
    const Device& device, Shape shape, Offset entries, const Budget& budget) {
  fail_for_memory(
      "the {} x {} result has at least {} entries, which take {}, but {} has room for {}",
      shape.rows, shape.cols, entries,
      byte_size(static_cast<double>(entries) * static_cast<double>(budget.entry_size())),
      device.name(), byte_size(static_cast<double>(free_bytes(device))));
}

}  // namespace sparsa::detail
