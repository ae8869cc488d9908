// Where in its row of C each term goes, kept so that the numeric phase need not look for it.
#pragma once

#include <cstdint>

#include "backend/buffer.hpp"
#include "product/rows.hpp"

namespace sparsa::detail {

/// The slots of one row's terms: a byte each, or two in a row of more than 256 entries.
struct RowSlots {
  std::uint8_t* bytes;  ///< Null if the row has no map.
  bool wide;

  SPARSA_SHARED static bool is_wide(Index length) { return length > 256; }

  SPARSA_SHARED Index operator[](Offset term) const {
    return wide ? reinterpret_cast<const std::uint16_t*>(bytes)[term] : bytes[term];
  }

  SPARSA_SHARED void set(Offset term, Index slot) const {
    if (wide) {
      reinterpret_cast<std::uint16_t*>(bytes)[term] = static_cast<std::uint16_t>(slot);
    } else {
      bytes[term] = static_cast<std::uint8_t>(slot);
    }
  }
};

struct SlotView {
  const Index* leaders = nullptr;
  const Offset* starts = nullptr;  ///< Of each leader's map. Those that end past `size` are absent.
  std::uint8_t* bytes = nullptr;
  Offset size = 0;
  bool is_whole = false;  ///< Whether every short row has a map.

  [[nodiscard]] SPARSA_SHARED RowSlots of(Offset row, Index length) const {
    if (size == 0) return {};
    const Offset* start = starts + (leaders != nullptr ? leaders[row] : row);
    const bool present = start[0] < start[1] && start[1] <= size;
    return {present ? bytes + start[0] : nullptr, RowSlots::is_wide(length)};
  }
};

class SlotMap {
 public:
  /// Makes room for the short rows, from the first and as far as `spare` bytes go; listing their
  /// columns fills it. It takes over the leaders if it needs them.
  SlotMap(const ProductRows& rows, Buffer<Index>& leaders, Offset spare);

  [[nodiscard]] SlotView view() const {
    return {leaders_.data(), starts_.data(), bytes_.data(), bytes_.size(), is_whole_};
  }

  [[nodiscard]] Offset bytes() const {
    return std::ssize(leaders_.bytes()) + std::ssize(starts_.bytes()) + bytes_.size();
  }

 private:
  Buffer<Index> leaders_;
  Buffer<Offset> starts_;
  Buffer<std::uint8_t> bytes_;
  bool is_whole_ = false;
};

}  // namespace sparsa::detail
