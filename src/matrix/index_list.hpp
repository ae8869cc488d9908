// The caller's index arrays, checked and brought to where kernels can read them.
#pragma once

#include <string>
#include <string_view>

#include "backend/buffer.hpp"
#include "sparsa/assembly.hpp"

namespace sparsa::detail {

inline std::span<const std::byte> bytes_of(Indices indices) {
  return {static_cast<const std::byte*>(indices.data),
      static_cast<std::size_t>(indices.size * indices.width)};
}

inline Offset first_number(Base base) { return base == Base::one ? 1 : 0; }

/// Indices of either width, as kernels see them.
struct IndexView {
  const void* data;
  int width;
  Offset base;

  [[nodiscard]] SPARSA_SHARED Offset as_given(Offset i) const {
    return width == sizeof(Index) ? static_cast<const Index*>(data)[i]
                                  : static_cast<const Offset*>(data)[i];
  }

  /// Counted from zero, and negative if it is to be ignored.
  SPARSA_SHARED Index operator[](Offset i) const {
    const Offset index = as_given(i);
    return index < 0 ? -1 : static_cast<Index>(index - base);
  }
};

/// The numbers from `low` to `high`, both included.
struct Bounds {
  Offset low;
  Offset high;

  [[nodiscard]] SPARSA_SHARED bool admits(
      Offset index, Negative negative = Negative::refuse) const {
    return (low <= index && index <= high) || (index < 0 && negative == Negative::ignore);
  }

  /// Ends the sentence "... is 7, but".
  [[nodiscard]] std::string demand() const;
};

/// An argument, as an error names it.
struct Argument {
  std::string_view operation;
  std::string_view name;
};

/// Numbers of rows or columns, all known to be in range.
class IndexList {
 public:
  /// Refuses the first index that is not one of the `bound` numbers from `base` on.
  IndexList(const Device& device, Indices indices, Offset bound, Argument argument,
      Base base = Base::zero, Negative negative = Negative::refuse);

  [[nodiscard]] IndexView view() const { return view_; }
  [[nodiscard]] Offset size() const { return size_; }

 private:
  Staged<std::byte> bytes_;
  IndexView view_;
  Offset size_;
};

/// Zero-based copies of offsets that split `items` into `segments`. Refuses any that do not.
[[nodiscard]] Buffer<Offset> checked_offsets(const Device& device, Indices offsets, Offset segments,
    Offset items, std::string_view operation, Base base);

}  // namespace sparsa::detail
