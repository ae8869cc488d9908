// The plan that turns the caller's values into a matrix's.
#pragma once

#include <mutex>

#include "backend/number.hpp"
#include "matrix/arrangement.hpp"

namespace sparsa::detail {

template <class N>
SPARSA_SHARED void put(N& entry, N value, Mode mode) {
  entry = mode == Mode::add ? entry + value : value;
}

/// The entries with more duplicates than one thread should add, each cut into pieces.
struct Crowds {
  Buffer<Offset> entries;
  Buffer<Offset> piece_offsets;  ///< One more than `entries`.
  Buffer<Complex<double>> sums;  ///< Room for one number of any type for each piece.
};

/// An arrangement's `starts` and `sources`, in as few bytes as hold them.
class InputOrder {
 public:
  explicit InputOrder(const Arrangement& arrangement);

  /// For one item an entry.
  explicit InputOrder(const Buffer<Offset>& sources);
  explicit InputOrder(Buffer<std::uint32_t> sources);

  InputOrder(const InputOrder& other, const Device& device);

  /// Null if the list was in CSR order already.
  static std::shared_ptr<const InputOrder> of(const Arrangement& arrangement);

  /// How many values `gather` takes.
  [[nodiscard]] Offset items() const { return items_; }

  /// What `gather` reads besides values.
  [[nodiscard]] Offset bytes() const { return starts_.size() + sources_.size(); }

  /// Puts the sum of each entry's items into `entries`. Both arrays are on the device. It neither
  /// allocates nor waits, and is one kernel unless there are crowds.
  template <Scalar T>
  void gather(const Number<T>* items, Number<T>* entries, Mode mode) const;

 private:
  Offset items_;
  Offset nnz_;
  Buffer<std::byte> starts_;  ///< Empty without duplicates.
  Buffer<std::byte> sources_;
  Crowds crowds_;

  /// Copies of a matrix share the crowds' sums, and also the stream that orders their use.
  mutable std::mutex mutex_;
};

}  // namespace sparsa::detail
