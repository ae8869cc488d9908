#include "sparsa/describe.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "io/inspect/open_pattern.hpp"
#include "sparsa/matrix_ops.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// It divides each place where a row differs from the one above, or a run of columns starts or
/// ends.
Index block_size_of(const PatternView& A) {
  Index size = A.nnz == 0 ? 1 : std::gcd(A.rows, A.cols);
  for (Index row = 0; row < A.rows && size > 1; ++row) {
    const std::span<const Index> columns = columns_of(A, row);
    if (row > 0 && std::ranges::equal(columns, columns_of(A, row - 1))) continue;
    size = std::gcd(size, row);
    Index run_end = 0;
    for (const Index column : columns) {
      if (column != run_end) size = std::gcd(size, std::gcd(run_end, column));
      run_end = column + 1;
    }
    size = std::gcd(size, run_end);
  }
  return size;
}

PatternSummary summary_of(const PatternView& A) {
  PatternSummary summary{.shortest_row = A.nnz, .block_size = block_size_of(A)};
  std::vector<bool> used(A.cols);
  for (Index row = 0; row < A.rows; ++row) {
    const std::span<const Index> columns = columns_of(A, row);
    summary.shortest_row = std::min(summary.shortest_row, A.length(row));
    summary.longest_row = std::max(summary.longest_row, A.length(row));
    summary.empty_rows += columns.empty() ? 1 : 0;
    if (columns.empty()) continue;
    summary.lower_bandwidth = std::max(summary.lower_bandwidth, row - columns.front());
    summary.upper_bandwidth = std::max(summary.upper_bandwidth, columns.back() - row);
    for (const Index column : columns) used[column] = true;
  }
  summary.empty_columns = static_cast<Index>(std::ranges::count(used, false));
  return summary;
}

/// Union-find with path halving.
Index count_components(const PatternView& A) {
  std::vector<Index> parent(A.rows);
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](Index node) {
    while (parent[node] != node) node = parent[node] = parent[parent[node]];
    return node;
  };
  Index components = A.rows;
  for (Index row = 0; row < A.rows; ++row) {
    for (const Index column : columns_of(A, row)) {
      const auto [low, high] = std::minmax({root(row), root(column)});
      parent[high] = low;
      components -= low != high ? 1 : 0;
    }
  }
  return components;
}

template <Scalar T>
ValueSummary summary_of(const Access<const T>& values) {
  ValueSummary summary;
  for (const T value : values) {
    const double magnitude = std::abs(value);
    if (magnitude == 0) {
      ++summary.stored_zeros;
    } else if (!std::isfinite(magnitude)) {
      ++summary.not_finite;
    } else {
      summary.smallest = summary.largest == 0 ? magnitude : std::min(summary.smallest, magnitude);
      summary.largest = std::max(summary.largest, magnitude);
    }
  }
  return summary;
}

/// Keeps the larger, if it is finite.
void raise_to(double& largest, double candidate) {
  if (candidate > largest && std::isfinite(candidate)) largest = candidate;
}

template <Scalar T>
std::vector<double> row_maxima(const PatternView& A, const T* values) {
  std::vector<double> maxima(A.rows);
  for (Index row = 0; row < A.rows; ++row) {
    for (Offset entry = A.offsets[row]; entry < A.offsets[row + 1]; ++entry) {
      raise_to(maxima[row], std::abs(values[entry]));
    }
  }
  return maxima;
}

template <Scalar T>
void add_symmetry(SquareSummary& summary, const PatternView& A, const T* values) {
  const std::vector<double> maxima = row_maxima(A, values);
  double from_transpose = 0;
  double from_adjoint = 0;
  Offset unmatched = 0;
  for (Index row = 0; row < A.rows; ++row) {
    for (Offset entry = A.offsets[row]; entry < A.offsets[row + 1]; ++entry) {
      const Index column = A.columns[entry];
      const Offset twin = A.find(column, row);
      const T mirrored = twin < 0 ? T{} : values[twin];
      const double scale = std::max(maxima[row], maxima[column]);
      unmatched += twin < 0 ? 1 : 0;
      raise_to(from_transpose, std::abs(values[entry] - mirrored) / scale);
      if constexpr (is_complex<T>) {
        raise_to(from_adjoint, std::abs(values[entry] - std::conj(mirrored)) / scale);
      }
    }
  }
  summary.asymmetry = is_complex<T> ? std::min(from_transpose, from_adjoint) : from_transpose;
  const auto off_diagonal = static_cast<double>(A.nnz - (A.rows - summary.missing_diagonal));
  if (unmatched > 0) summary.pattern_symmetry = 1 - static_cast<double>(unmatched) / off_diagonal;
}

template <Scalar T>
void add_diagonal(SquareSummary& summary, const PatternView& A, const T* values) {
  for (Index row = 0; row < A.rows; ++row) {
    const Offset place = A.find(row, row);
    const T diagonal = place < 0 ? T{} : values[place];
    summary.missing_diagonal += place < 0 ? 1 : 0;
    summary.zero_diagonal += diagonal == T{} ? 1 : 0;
    summary.positive_diagonal += std::real(diagonal) > 0 && std::imag(diagonal) == 0 ? 1 : 0;
    double others = 0;
    for (Offset entry = A.offsets[row]; entry < A.offsets[row + 1]; ++entry) {
      others += entry == place ? 0 : std::abs(values[entry]);
    }
    const double rounding =
        static_cast<double>(A.length(row)) * std::numeric_limits<Real<T>>::epsilon() * others;
    const double margin = std::abs(diagonal) - others;
    summary.dominant_rows += diagonal != T{} && margin + rounding >= 0 ? 1 : 0;
    summary.strictly_dominant_rows += margin > rounding ? 1 : 0;
  }
}

}  // namespace

template <Scalar T>
Description describe(const Matrix<T>& A) {
  const OpenPattern pattern(A);
  const Access<const T> values = A.read_values(Side::host);
  Description description{summary_of(pattern.view()), summary_of(values), {}};
  if (A.rows() != A.cols()) return description;

  SquareSummary square{.components = count_components(pattern.view())};
  add_diagonal(square, pattern.view(), values.data());
  add_symmetry(square, pattern.view(), values.data());
  if (square.asymmetry == 0) {
    square.symmetric = is_symmetric(A);
    square.hermitian = is_complex<T> ? is_hermitian(A) : square.symmetric;
  }
  description.square = square;
  return description;
}

SPARSA_INSTANTIATE(describe);

}  // namespace sparsa
