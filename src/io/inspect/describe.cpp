#include "sparsa/describe.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "backend/cpu/patterns.hpp"
#include "io/inspect/open_pattern.hpp"
#include "matrix/cpu/mirrors.hpp"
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

Index count_empty_columns(const PatternView& A) {
  std::vector<std::uint8_t> used(A.cols);
  cpu::for_each(
      A.nnz,
      [columns = A.columns, flags = used.data()](Offset entry) {
        const std::atomic_ref flag(flags[columns[entry]]);
        if (flag.load(std::memory_order_relaxed) == 0) flag.store(1, std::memory_order_relaxed);
      },
      1);
  return static_cast<Index>(std::ranges::count(used, 0));
}

PatternSummary summary_of(const PatternView& A) {
  PatternSummary summary{.shortest_row = A.nnz,
      .empty_columns = count_empty_columns(A),
      .block_size = block_size_of(A)};
  for (Index row = 0; row < A.rows; ++row) {
    const std::span<const Index> columns = columns_of(A, row);
    summary.shortest_row = std::min(summary.shortest_row, A.length(row));
    summary.longest_row = std::max(summary.longest_row, A.length(row));
    summary.empty_rows += columns.empty() ? 1 : 0;
    if (columns.empty()) continue;
    summary.lower_bandwidth = std::max(summary.lower_bandwidth, row - columns.front());
    summary.upper_bandwidth = std::max(summary.upper_bandwidth, columns.back() - row);
  }
  return summary;
}

/// Union-find with path halving. Of a symmetric pattern, one triangle tells all.
Index count_components(const PatternView& A, double pattern_symmetry) {
  std::vector<Index> parent(A.rows);
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [parents = parent.data()](Index node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
  };
  Index components = A.rows;
  for (Index row = 0; row < A.rows; ++row) {
    Index own = root(row);
    for (const Index column : columns_of(A, row)) {
      if (column >= row && pattern_symmetry == 1) break;
      const Index other = root(column);
      if (other == own) continue;
      parent[std::max(own, other)] = std::min(own, other);
      own = std::min(own, other);
      --components;
    }
  }
  return components;
}

/// What one pass over some rows finds.
struct Tally {
  Offset stored_zeros = 0;
  Offset not_finite = 0;
  double smallest = HUGE_VAL;
  double largest = 0;
  Index missing = 0;
  Index zero = 0;
  Index positive = 0;
  Index dominant = 0;
  Index strictly_dominant = 0;

  friend Tally operator+(const Tally& a, const Tally& b) {
    return {a.stored_zeros + b.stored_zeros, a.not_finite + b.not_finite,
        std::min(a.smallest, b.smallest), std::max(a.largest, b.largest), a.missing + b.missing,
        a.zero + b.zero, a.positive + b.positive, a.dominant + b.dominant,
        a.strictly_dominant + b.strictly_dominant};
  }
};

template <Scalar T>
Tally tally_row(const PatternView& A, const T* values, Index row) {
  Tally tally{.missing = 1};
  T diagonal{};
  double others = 0;
  for (Offset entry = A.offsets[row]; entry < A.offsets[row + 1]; ++entry) {
    const double magnitude = std::abs(values[entry]);
    if (magnitude == 0) {
      ++tally.stored_zeros;
    } else if (!std::isfinite(magnitude)) {
      ++tally.not_finite;
    } else {
      tally.smallest = std::min(tally.smallest, magnitude);
      tally.largest = std::max(tally.largest, magnitude);
    }
    if (A.columns[entry] == row) {
      diagonal = values[entry];
      tally.missing = 0;
    } else {
      others += magnitude;
    }
  }
  const double rounding =
      static_cast<double>(A.length(row)) * std::numeric_limits<Real<T>>::epsilon() * others;
  const double margin = std::abs(diagonal) - others;
  tally.zero = diagonal == T{} ? 1 : 0;
  tally.positive = std::real(diagonal) > 0 && std::imag(diagonal) == 0 ? 1 : 0;
  tally.dominant = diagonal != T{} && margin + rounding >= 0 ? 1 : 0;
  tally.strictly_dominant = margin > rounding ? 1 : 0;
  return tally;
}

/// Keeps the larger, if it is finite.
void raise_to(double& largest, double candidate) {
  if (candidate > largest && std::isfinite(candidate)) largest = candidate;
}

/// One band's, on a cache line of its own.
struct alignas(64) Asymmetry {
  double from_transpose = 0;
  double from_adjoint = 0;
  Offset unmatched = 0;
};

template <Scalar T>
void add_asymmetry(
    SquareSummary& summary, const PatternView& A, const T* values, const double* maxima) {
  std::vector<Asymmetry> parts(omp_get_max_threads());
  static_cast<void>(cpu::all_mirror_pairs(A, [=, found = parts.data()](const MirrorPair& pair) {
    Asymmetry& part = found[pair.band];
    const T mirrored = pair.twin < 0 ? T{} : values[pair.twin];
    const double scale = std::max(maxima[pair.row], maxima[pair.column]);
    part.unmatched += pair.twin < 0 ? 1 : 0;
    raise_to(part.from_transpose, std::abs(values[pair.entry] - mirrored) / scale);
    if constexpr (is_complex<T>)
      raise_to(part.from_adjoint, std::abs(values[pair.entry] - std::conj(mirrored)) / scale);
    return true;
  }));
  Asymmetry all;
  for (const Asymmetry& part : parts) {
    raise_to(all.from_transpose, part.from_transpose);
    raise_to(all.from_adjoint, part.from_adjoint);
    all.unmatched += part.unmatched;
  }
  summary.asymmetry =
      is_complex<T> ? std::min(all.from_transpose, all.from_adjoint) : all.from_transpose;
  const auto off_diagonal = static_cast<double>(A.nnz - (A.rows - summary.missing_diagonal));
  if (all.unmatched > 0)
    summary.pattern_symmetry = 1 - static_cast<double>(all.unmatched) / off_diagonal;
}

}  // namespace

template <Scalar T>
Description describe(const Matrix<T>& A) {
  const OpenPattern pattern(A);
  const Access<const T> values = A.read_values(Side::host);
  const PatternView& view = pattern.view();
  const Buffer<double> maxima(Device::cpu(), A.rows());
  const auto tally =
      cpu::sum_chunks<Tally>(A.rows(), cpu::chunk_size, A.nnz(), [&](Offset first, Offset last) {
        Tally sum;
        for (auto row = static_cast<Index>(first); row < last; ++row) {
          const Tally one = tally_row(view, values.data(), row);
          maxima.data()[row] = one.largest;
          sum = sum + one;
        }
        return sum;
      });
  Description description{summary_of(view),
      {tally.stored_zeros, tally.not_finite, std::min(tally.smallest, tally.largest),
          tally.largest},
      {}};
  if (A.rows() != A.cols()) return description;

  SquareSummary square{.symmetric = is_symmetric(A),
      .missing_diagonal = tally.missing,
      .zero_diagonal = tally.zero,
      .positive_diagonal = tally.positive,
      .dominant_rows = tally.dominant,
      .strictly_dominant_rows = tally.strictly_dominant};
  square.hermitian = is_complex<T> ? is_hermitian(A) : square.symmetric;
  // Only a zero can equal a mirror image that is not stored.
  if (!(square.symmetric || square.hermitian) || tally.stored_zeros > 0)
    add_asymmetry(square, view, values.data(), maxima.data());
  square.components = count_components(view, square.pattern_symmetry);
  description.square = square;
  return description;
}

SPARSA_INSTANTIATE(describe);

}  // namespace sparsa
