// The inherently serial parts of factoring, which run on the host whatever the device.
#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "backend/buffer.hpp"
#include "sparsa/factor.hpp"

namespace sparsa::detail {

/// A square CSR pattern in host memory, each row's columns ascending. Only for LU may it lack a
/// diagonal entry.
struct HostPattern {
  std::span<const Offset> offsets;
  std::span<const Index> columns;

  [[nodiscard]] Index rows() const { return static_cast<Index>(offsets.size() - 1); }
  [[nodiscard]] std::span<const Index> row(Index i) const {
    return columns.subspan(offsets[i], offsets[i + 1] - offsets[i]);
  }
};

/// The same, owned.
struct HostCsr {
  std::vector<Offset> offsets;
  std::vector<Index> columns;

  static HostCsr copy_of(HostPattern pattern) {
    return {{pattern.offsets.begin(), pattern.offsets.end()},
        {pattern.columns.begin(), pattern.columns.end()}};
  }

  [[nodiscard]] HostPattern view() const { return {offsets, columns}; }
};

/// The old row for each new one, by `rcm`, `amd` or `nd`. The pattern is symmetric.
[[nodiscard]] std::vector<Index> order_on_host(HostPattern graph, Ordering ordering);

/// The pattern of ILU(levels).
[[nodiscard]] HostCsr fill_levels(HostPattern pattern, int levels);

/// A CSR matrix whose arrays the CPU's back end can take over.
template <class Value>
struct HostRows {
  Buffer<Offset> offsets{Device::cpu()};
  Buffer<Index> columns{Device::cpu()};
  Buffer<Value> values{Device::cpu()};

  [[nodiscard]] HostPattern pattern() const { return {offsets.span(), columns.span()}; }
};

/// A(rows[i], columns[j]) = (L D U)(i, j).
template <Scalar T>
struct HostFactors {
  HostRows<T> matrix;  ///< L below the diagonal, and D U on and above.
  std::vector<Index> rows;
  std::vector<Index> columns;
};

struct FailedPivot {
  Index row;  ///< In A.
};

/// A complete factorisation of one pattern. It keeps its ordering, and pivots afresh each time.
template <Scalar T>
class HostFactorizer {
 public:
  virtual ~HostFactorizer() = default;

  /// The values are in the pattern's order. Fails at a pivot that is exactly zero.
  virtual std::variant<HostFactors<T>, FailedPivot> factor(std::span<const T> values) = 0;

  double entry_limit = FactorOptions().entry_limit;
};

// These copy what they need of the pattern. Without an order, they choose one for little fill.

template <Scalar T>
[[nodiscard]] std::unique_ptr<HostFactorizer<T>> make_lu(
    HostPattern pattern, std::vector<Index> order);

/// The pattern is symmetric and the values Hermitian. It does not pivot, and D may have either
/// sign.
template <Scalar T>
[[nodiscard]] std::unique_ptr<HostFactorizer<T>> make_cholesky(
    HostPattern pattern, std::vector<Index> order);

}  // namespace sparsa::detail
