// On the CPU, listing a short row takes little longer than counting it. So the count lists rows
// into a draft, as far as that has room, and they are only copied once their offsets are known.
#pragma once

#include <algorithm>
#include <limits>

#include "backend/buffer.hpp"

namespace sparsa::detail::cpu {

/// One thread's part of a draft.
class Page {
 public:
  Page(Index* starts, Index* columns, Index* next, Index end)
      : starts_(starts), columns_(columns), next_(next), end_(end) {}

  /// Where to list a row of at most `bound` columns, or null if it is only to be counted.
  [[nodiscard]] Index* open(Offset row, Index bound) const {
    constexpr Index longest = 1024;
    if (starts_ == nullptr) return nullptr;
    starts_[row] = bound <= std::min(longest, end_ - *next_) ? *next_ : -1;
    return find(row);
  }

  void close(Index length) const { *next_ += length; }

  /// A row's columns, whichever thread listed them, or null.
  [[nodiscard]] Index* find(Offset row) const {
    return starts_ != nullptr && starts_[row] >= 0 ? columns_ + starts_[row] : nullptr;
  }

 private:
  Index* starts_;
  Index* columns_;
  Index* next_;
  Index end_;
};

class Draft {
 public:
  explicit Draft(const Device& device) : starts_(device), columns_(device), cursors_(device) {}

  /// With room for `entries` columns, as far as `spare` bytes go.
  Draft(const Device& device, Offset rows, Offset entries, Offset pages, Offset spare)
      : Draft(device) {
    const Offset room = spare / Offset{sizeof(Index)} - rows - pages * line;
    if (room < rows) return;
    page_size_ = std::min({entries, room, Offset{std::numeric_limits<Index>::max()}}) / pages;
    starts_ = Buffer<Index>(device, rows);
    columns_ = Buffer<Index>(device, page_size_ * pages);
    cursors_ = Buffer<Index>(device, pages * line);
    for (Offset page = 0; page < pages; ++page)
      cursors_.data()[page * line] = static_cast<Index>(page * page_size_);
  }

  [[nodiscard]] Page page(Offset number) const {
    return {starts_.data(), columns_.data(),
        cursors_.size() > 0 ? cursors_.data() + number * line : nullptr,
        static_cast<Index>((number + 1) * page_size_)};
  }

 private:
  static constexpr Offset line = 64 / sizeof(Index);

  Offset page_size_ = 0;
  Buffer<Index> starts_;
  Buffer<Index> columns_;
  Buffer<Index> cursors_;
};

}  // namespace sparsa::detail::cpu
