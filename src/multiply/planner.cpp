#include "multiply/planner.hpp"

#include <algorithm>

#include "backend/fail.hpp"
#include "multiply/survey.hpp"

namespace sparsa::detail {
namespace {

/// An index takes 16 bits where it can and 32 where not.
constexpr double typical_index_bytes = 2.5;

/// What a byte costs the balanced kernel, whose loads are not aligned, against a byte of slices.
constexpr double balanced_penalty = 1.25;

/// A diagonal with a mirror image costs half if the values turn out symmetric, and all if not.
constexpr double mirrored_share = 0.75;

/// Limits on a plan's memory, in multiples of the CSR arrays. A forced layout may always take 64
/// MB.
constexpr double automatic_memory_limit = 1.5;
constexpr double forced_memory_limit = 8;
constexpr double forced_memory_allowance = 64e6;

class Planner {
 public:
  Planner(const Pattern& pattern, Layout layout, std::size_t scalar_size)
      : pattern_(pattern),
        layout_(layout),
        scalar_size_(static_cast<double>(scalar_size)),
        row_limit_(row_limit_for(pattern, layout)),
        rows_(survey_rows(pattern, row_limit_)) {}

  [[nodiscard]] RowSplit plan() const {
    std::optional<SliceSizes> sizes = choose();
    if (!sizes) return all_balanced();
    RowSplit schedule{Slices(pattern_, std::move(*sizes)), {}, rows_.long_entries};
    if (rows_.long_entries > 0) schedule.balanced.emplace(pattern_, row_limit_ + 1);
    return schedule;
  }

 private:
  [[nodiscard]] RowSplit all_balanced() const {
    BalancedRows rows(pattern_, mostly_empty() ? 1 : 0);
    if (layout_ == Layout::automatic)
      rows.hot = find_hot_columns(pattern_, static_cast<std::size_t>(scalar_size_));
    return {{}, std::move(rows), pattern_.nnz()};
  }

  /// A row several times the mean would pad its slice by as much.
  static Offset row_limit_for(const Pattern& pattern, Layout layout) {
    if (layout == Layout::ell || layout == Layout::dia) return longest_sliced_row;
    const Offset mean = ceil_div(pattern.nnz(), std::max<Offset>(pattern.shape().rows, 1));
    return std::min(32 + 4 * mean, longest_sliced_row);
  }

  [[nodiscard]] bool mostly_empty() const { return 2 * rows_.occupied < pattern_.shape().rows; }

  /// On a GPU that a matrix does not fill, the time is that of the longest chain of loads: about
  /// 0.1 us for each entry of a sliced row, against 1 us and 400,000 entries a microsecond.
  [[nodiscard]] bool needs_more_lanes() const {
    constexpr Offset fills_a_gpu = 4'000'000;
    const Offset chain =
        pattern_.nnz() < fills_a_gpu ? rows_.longest : std::min(rows_.longest, row_limit_);
    return pattern_.device().is_cuda() && chain > 12 + pattern_.nnz() / 100'000;
  }

  [[nodiscard]] bool too_small_for_two_passes() const {
    return rows_.long_entries > 0 && pattern_.nnz() < 500'000;
  }

  [[nodiscard]] double csr_bytes(Offset entries) const {
    return entries * (scalar_size_ + sizeof(Index));
  }

  [[nodiscard]] double csr_bytes() const {
    return csr_bytes(pattern_.nnz()) + (pattern_.shape().rows + 1.0) * sizeof(Offset);
  }

  [[nodiscard]] double held_bytes(Offset values, Offset indices) const {
    return values * (scalar_size_ + sizeof(std::uint16_t)) + indices * (sizeof(Index) + 0.5);
  }

  [[nodiscard]] double held_bytes(const SliceSizes& sizes) const {
    return held_bytes(sizes.values(), sizes.groups * sizes.height) +
           sizes.row_slots.bytes().size() + sizes.first_group.bytes().size();
  }

  [[nodiscard]] double moved_bytes(const SliceSizes& sizes) const {
    const std::vector<Index>& all = sizes.choice.diagonals;
    double diagonals = 0;
    for (const Index distance : all) {
      diagonals += distance != 0 && std::ranges::binary_search(all, -distance) ? mirrored_share : 1;
    }
    return (diagonals * pattern_.shape().rows + sizes.sliced_values()) * scalar_size_ +
           sizes.groups * sizes.height * typical_index_bytes +
           balanced_penalty * csr_bytes(rows_.long_entries);
  }

  void require_affordable(double bytes) const {
    if (bytes <= std::max(forced_memory_limit * csr_bytes(), forced_memory_allowance)) return;
    fail("the {} layout would take {} for this matrix, which takes {} as CSR: use the layout auto",
        name(layout_), byte_size(bytes), byte_size(csr_bytes()));
  }

  [[nodiscard]] SliceSizes without_diagonals() const {
    return {pattern_, {{}, rows_.block, row_limit_}};
  }

  [[nodiscard]] std::optional<SliceSizes> choose() const {
    if (layout_ == Layout::csr || pattern_.nnz() == 0) return {};
    if (layout_ == Layout::automatic) return cheapest();
    if (layout_ == Layout::dia) {
      std::vector<Index> diagonals = all_diagonals(pattern_, row_limit_);
      require_affordable(held_bytes(std::ssize(diagonals) * pattern_.shape().rows, 0));
      return SliceSizes(pattern_, {std::move(diagonals), 1, row_limit_});
    }
    SliceSizes sizes = without_diagonals();
    require_affordable(held_bytes(sizes));
    return sizes;
  }

  /// Tries every diagonal that is a quarter full, which suits grids with several unknowns a node;
  /// then only the full ones; then none.
  [[nodiscard]] std::optional<SliceSizes> cheapest() const {
    if (mostly_empty() || needs_more_lanes() || too_small_for_two_passes()) return {};
    std::optional<SliceSizes> best;
    double least = balanced_penalty * csr_bytes();
    const auto consider = [&](SliceSizes sizes) {
      if (moved_bytes(sizes) >= least || held_bytes(sizes) > automatic_memory_limit * csr_bytes())
        return;
      least = moved_bytes(sizes);
      best = std::move(sizes);
    };
    const std::vector<DiagonalFill> frequent = frequent_diagonals(pattern_, row_limit_, 0.25);
    std::size_t tried = 0;
    for (const double fill : {0.0, 0.9}) {
      std::vector<Index> diagonals;
      for (const DiagonalFill diagonal : frequent) {
        if (diagonal.fill >= fill) diagonals.push_back(diagonal.distance);
      }
      if (diagonals.empty() || diagonals.size() == tried) continue;
      tried = diagonals.size();
      consider({pattern_, {std::move(diagonals), 1, row_limit_}});
      if (least < pattern_.nnz() * scalar_size_) return best;  // No other layout gets below this.
    }
    consider(without_diagonals());
    return best;
  }

  const Pattern& pattern_;
  Layout layout_;
  double scalar_size_;
  Offset row_limit_;
  RowSurvey rows_;
};

}  // namespace

RowSplit split_rows(const Pattern& pattern, Layout layout, std::size_t scalar_size) {
  return Planner(pattern, layout, scalar_size).plan();
}

}  // namespace sparsa::detail
