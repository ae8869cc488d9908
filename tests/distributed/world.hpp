// Every rank runs each test with the same random numbers, and so knows the whole problem.
#pragma once

#include "sparsa/distributed.hpp"
#include "support/fixture.hpp"
#include "support/oracle.hpp"

namespace sparsa::test {

const Communicator& world();

/// Where each rank's items begin, and then their total.
struct Split {
  std::vector<Offset> starts;

  /// Often with empty ranks.
  static Split at_random(Random& random, Offset total, Offset block = 1);
  static Split evenly(Offset total);

  [[nodiscard]] Offset first() const { return starts[world().rank()]; }
  [[nodiscard]] Offset end() const { return starts[world().rank() + 1]; }

  /// This rank's rows of each column.
  [[nodiscard]] Values part(const Values& whole) const;
};

/// A rank's rows, each in descending order of the columns.
struct OwnCsr {
  OwnCsr(const Model& model, const Split& rows);

  std::vector<Offset> offsets{0};
  std::vector<Offset> columns;
  Values values;
};

template <Scalar T>
DistributedMatrix<T> distribute(const Model& model, const Split& rows, const Split& cols,
    const Device& device, const Communicator& ranks = world()) {
  const OwnCsr own(model, rows);
  return from_csr<T>(ranks, {rows.end() - rows.first(), cols.end() - cols.first()}, own.offsets,
      own.columns, as<T>(own.values), device);
}

template <Scalar T>
Vector<T> distribute(
    const Values& whole, const Split& rows, const Device& device, Offset columns = 1) {
  return vector_of<T>(rows.part(whole), device, columns);
}

/// All ranks' items of one column, by MPI alone.
Values joined(const Values& own);

}  // namespace sparsa::test
