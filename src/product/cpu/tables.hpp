// The CPU's accumulators: for each thread, a table with an item for each column in a window.
#pragma once

#include <cstdint>
#include <functional>

#include "product/bins.hpp"
#include "product/cpu/draft.hpp"

namespace sparsa::detail::cpu {

/// The symbolic phase has a mark and a flag for each column, and the numeric phase takes the same
/// memory for sums. Flags and sums are zero between rows.
struct Table {
  static constexpr Offset column_bytes = sizeof(Index) + 1;

  Index width;
  Index* marks;
  std::uint8_t* flags;
  Index* stamp;        ///< The last one used, or zero if all marks are.
  Index longest_list;  ///< Rows with more columns are found by scanning the flags.
  Index* list;         ///< With room for a group more.
  Page draft;

  void clear_marks() const {
    if (std::exchange(*stamp, 0) != 0) std::fill_n(marks, width, 0);
  }

  /// A mark that no column has.
  [[nodiscard]] Index new_stamp() const {
    if (*stamp == std::numeric_limits<Index>::max()) clear_marks();
    return ++*stamp;
  }

  template <class N>
  [[nodiscard]] std::span<N> sums() const {
    clear_marks();
    return {reinterpret_cast<N*>(marks), width * column_bytes / sizeof(N)};
  }
};

class Tables {
 public:
  /// As many as there are threads, and with `cols` sums, as far as `spare` bytes go. None on a GPU.
  Tables(const Device& device, Index cols, Offset value_size, Offset spare);

  [[nodiscard]] const Allocation& memory() const { return bytes_; }

  /// Between these, the rows of one product are counted and then listed.
  void begin_draft(Offset rows, Offset entries, Offset spare) {
    draft_ = Draft(bytes_.device(), rows, entries, count_, spare);
  }
  void end_draft() { draft_ = Draft(bytes_.device()); }

  /// body(table, some rows) across a bin. Threads take some whenever they are free.
  void share_out(const ProductRows& rows, const Bin& bin,
      const std::function<void(const Table&, Range)>& body) const;

 private:
  Offset count_ = 0;
  Offset width_ = 0;
  Buffer<std::uint8_t> bytes_;
  Draft draft_;
};

}  // namespace sparsa::detail::cpu
