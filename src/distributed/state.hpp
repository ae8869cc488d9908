// What a DistributedMatrix holds.
#pragma once

#include "backend/collectives.hpp"
#include "distributed/halo.hpp"
#include "matrix/state.hpp"

namespace sparsa::detail {

template <Scalar T>
struct Distributed {
  /// For blocks and ghosts that have been checked.
  Distributed(Partition own_rows, Partition own_cols, Matrix<T> inner, Matrix<T> outer,
      std::vector<Offset> outer_columns);

  [[nodiscard]] const Communicator& ranks() const { return rows.ranks(); }
  [[nodiscard]] const Device& device() const { return diagonal.device(); }

  /// The same on every rank, and changed by any one's write. Every rank calls it.
  [[nodiscard]] std::uint64_t version() const {
    const std::uint64_t own =
        diagonal.state()->values.version() + off_diagonal.state()->values.version();
    return static_cast<std::uint64_t>(sum_over(ranks(), static_cast<double>(own)));
  }

  Partition rows;
  Partition cols;
  Matrix<T> diagonal;
  Matrix<T> off_diagonal;
  std::vector<Offset> ghosts;
  Offset nnz;
  mutable Halo<T> halo;

  /// Of each entry of the off-diagonal block, and the one column that sums over them.
  Buffer<Index> outer_rows;
  Buffer<Running> running;

  /// What `from_csr` was given: how many values, and where those outside the diagonal block were.
  struct Input {
    Offset count;
    Buffer<Offset> outer_places;
  };
  std::optional<Input> input;
};

}  // namespace sparsa::detail
