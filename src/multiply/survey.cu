#include "multiply/survey.hpp"

#include <bit>

#include "backend/patterns.hpp"
#include "backend/uniform.hpp"

namespace sparsa::detail {
namespace {

constexpr int largest_block = 8;

/// One thread walks a row to find its blocks, and would take too long over more than this.
constexpr int longest_blocked_row = 1024;

/// Enough to tell a fill to within a few percent.
constexpr Offset sampled_rows = 1024;

struct RowSums {
  Largest<Offset> longest;
  Offset occupied = 0;
  Offset long_entries = 0;
  std::int64_t broken_blocks = 0;  ///< A bit for each size.

  SPARSA_SHARED friend RowSums operator+(const RowSums& a, const RowSums& b) {
    return {a.longest + b.longest, a.occupied + b.occupied, a.long_entries + b.long_entries,
        a.broken_blocks | b.broken_blocks};
  }
};

/// A bit for each block size that does not divide `position`.
SPARSA_SHARED int sizes_broken_at(int position) {
  int broken = 0;
  for (int size = 2; size <= largest_block; ++size) broken |= position % size != 0 ? 1 << size : 0;
  return broken;
}

/// A run of consecutive columns must end on a multiple of the block size. Most rows fail at once.
SPARSA_SHARED int sizes_broken_by(const Index* columns, int length) {
  if (length > 1 && columns[1] != columns[0] + 1) return sizes_broken_at(1);
  int broken = sizes_broken_at(length <= longest_blocked_row ? length : 1);
  for (int k = 1; k < length && broken != sizes_broken_at(1); ++k) {
    if (columns[k] != columns[k - 1] + 1) broken |= sizes_broken_at(k);
  }
  return broken;
}

struct Bin {
  Index distance;
  int count;
};

/// One counter for each diagonal, which takes less memory than x and y do.
Buffer<int> diagonal_counters(const Pattern& pattern) {
  return Buffer<int>::zeros(pattern.device(), pattern.shape().rows + pattern.shape().cols);
}

/// The counters that reach `least`, of which there are at most `most`.
std::vector<Bin> bins_reaching(const Buffer<int>& counters, Index rows, int least, Offset most) {
  const Device& device = counters.device();
  auto found = Buffer<Bin>::zeros(device, std::min(most, counters.size()) + 1);
  const int* counts = counters.data();
  Bin* bins = found.data();
  int* next = &bins[found.size() - 1].count;
  for_each(device, counters.size(), SPARSA_KERNEL((Offset i), {
    if (counts[i] >= least) bins[atomic_add(*next, 1)] = {static_cast<Index>(i - rows), counts[i]};
  }));
  std::vector<Bin> sorted = found.to_host();
  sorted.resize(sorted.back().count);
  std::ranges::sort(sorted, {}, &Bin::distance);
  return sorted;
}

}  // namespace

RowSurvey survey_rows(const Pattern& pattern, Offset row_limit) {
  const PatternView A = pattern.view();
  const RowSums sums = reduce(pattern.device(), A.rows, SPARSA_KERNEL((Offset row), {
    const Offset length = A.length(row);
    if (length > row_limit) return RowSums{{length}, 1, length, 0};
    return RowSums{{length}, length > 0 ? 1 : 0, 0,
        sizes_broken_by(A.columns + A.offsets[row], static_cast<int>(length))};
  }));
  const unsigned whole_blocks = ~sums.broken_blocks & ((2U << largest_block) - 1);
  return {sums.longest.value, sums.occupied, sums.long_entries,
      static_cast<int>(std::bit_width(whole_blocks)) - 1};
}

std::vector<DiagonalFill> frequent_diagonals(
    const Pattern& pattern, Offset row_limit, double least_fill) {
  const PatternView A = pattern.view();
  const Offset samples = std::min<Offset>(A.rows, sampled_rows);
  const Buffer<int> counters = diagonal_counters(pattern);
  int* counts = counters.data();
  for_each(pattern.device(), samples, SPARSA_KERNEL((Offset i), {
    const Offset row = sampled(i, samples, A.rows);
    if (A.length(row) > row_limit) return;
    for (Offset entry = A.offsets[row]; entry < A.offsets[row + 1]; ++entry) {
      atomic_add(counts[A.columns[entry] - row + A.rows], 1);
    }
  }));
  const int least = std::max(1, static_cast<int>(least_fill * samples));
  std::vector<DiagonalFill> diagonals;
  for (const Bin bin : bins_reaching(counters, A.rows, least, samples * row_limit / least)) {
    diagonals.push_back({bin.distance, static_cast<double>(bin.count) / samples});
  }
  return diagonals;
}

std::vector<Index> all_diagonals(const Pattern& pattern, Offset row_limit) {
  const PatternView A = pattern.view();
  const Buffer<int> counters = diagonal_counters(pattern);
  int* counts = counters.data();
  for_each_item(pattern.device(), A.by_rows(), SPARSA_KERNEL((Index row, Offset entry), {
    if (A.length(row) <= row_limit) raise_flags(counts[Offset{A.columns[entry]} - row + A.rows], 1);
  }));
  std::vector<Index> distances;
  for (const Bin bin : bins_reaching(counters, A.rows, 1, A.nnz)) distances.push_back(bin.distance);
  return distances;
}

}  // namespace sparsa::detail
