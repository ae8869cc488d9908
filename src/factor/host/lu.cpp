// Complete LU. It brings large entries to the diagonal, orders for pivots there, and leaves the
// diagonal only where stability demands. Where that does not pay, it orders for any pivots.
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "backend/fail.hpp"
#include "backend/portable.hpp"
#include "factor/host/gather.hpp"
#include "factor/host/matching.hpp"
#include "factor/host/memory.hpp"
#include "factor/host/orderings.hpp"
#include "factor/host/supernodal_lu.hpp"

namespace sparsa::detail {
namespace {

/// A diagonal entry is the pivot if it is at least this times the largest candidate. The order of a
/// caller or of COLAMD may put any entry on the diagonal, and so is trusted less.
constexpr double matched_threshold = 0.001;
constexpr double unmatched_threshold = 0.1;

/// A diagonal entry is weak below this share of its row's weight.
constexpr double strong_share = 0.005;

/// Pivoting copes with a few weak entries. If most are weak, a matching takes longer than to factor
/// a matrix whose triangles have at most `little_fill` times its entries whatever the pivots.
constexpr double few = 0.01;
constexpr double most = 0.9;
constexpr double little_fill = 10;

/// Pivots have left the diagonal in numbers once the factors are this much larger than expected. An
/// order for any pivots then does better, unless its bound is far above the expected size.
constexpr double overfill = 1.5;
constexpr double far_above = 10;

template <Scalar T>
Real<T> size_of(T value) {
  return std::abs(std::real(value)) + std::abs(std::imag(value));
}

/// A power of two near 1 / size, finite and with a finite inverse whatever the size is.
template <std::floating_point R>
R weight_for(R size) {
  constexpr int limit = std::numeric_limits<R>::max_exponent - 2;
  return std::ldexp(R{1}, -std::clamp(std::ilogb(size), -limit, limit));
}

/// About -8 log2(size) plus a constant: the exponent and three more bits.
int cost_of(double size) {
  return -static_cast<int>(std::bit_cast<std::uint64_t>(size) >> (52 - 3));
}

/// A, without the zeros that it stores.
template <Scalar T>
struct Nonzeros {
  HostPattern pattern;
  std::span<const T> values;

  /// use(column, value)
  template <class Use>
  void for_each_in_row(Index i, const Use& use) const {
    for (Offset p = pattern.offsets[i]; p < pattern.offsets[i + 1]; ++p) {
      if (values[p] != T{}) use(pattern.columns[p], values[p]);
    }
  }

  /// The pattern of these rows.
  [[nodiscard]] HostCsr pattern_of(std::span<const Index> rows) const {
    HostCsr kept{{0}, std::vector<Index>(values.size())};
    Offset count = 0;
    for (const Index i : rows) {
      for_each_in_row(i, [&](Index j, T) { kept.columns[count++] = j; });
      kept.offsets.push_back(count);
    }
    kept.columns.resize(count);
    return kept;
  }

  [[nodiscard]] HostCsr whole_pattern() const {
    std::vector<Index> rows(pattern.rows());
    std::iota(rows.begin(), rows.end(), 0);
    return pattern_of(rows);
  }
};

/// A(rows[k], columns[k]) is the preferred pivot k.
struct Plan {
  std::vector<Index> rows;
  std::vector<Index> columns;
  Pivoting pivoting{unmatched_threshold};
};

Plan plan_on_diagonal(const PivotOrder& chosen) {
  const double expected = 2 * (chosen.fill.entries + static_cast<double>(chosen.order.size()));
  return {chosen.order, chosen.order, {matched_threshold, chosen.fill, overfill * expected}};
}

std::optional<Plan> plan_for_any_pivots(HostPattern pattern, double most_entries) {
  const auto chosen = order_for_any_pivots(pattern, most_entries);
  if (!chosen) return {};
  return Plan{chosen->order, chosen->order, {unmatched_threshold, chosen->fill}};
}

/// A row for each column, whose entries have the largest product.
template <Scalar T>
std::variant<std::vector<Index>, FailedPivot> match_rows(Nonzeros<T> A) {
  std::vector<int> costs;
  costs.reserve(A.values.size());
  for (const T value : A.values) {
    if (value != T{}) costs.push_back(cost_of(size_of(value)));
  }
  return cheapest_matching(A.whole_pattern().view(), costs);
}

template <Scalar T>
std::variant<Plan, FailedPivot> make_plan(Nonzeros<T> A, std::span<const Real<T>> weights) {
  const Index n = A.pattern.rows();
  Index weak = 0;
  for (Index i = 0; i < n; ++i) {
    const auto row = A.pattern.row(i);
    const auto place = std::ranges::lower_bound(row, i);
    const bool stored = place != row.end() && *place == i;
    const T diagonal = stored ? A.values[A.pattern.offsets[i] + (place - row.begin())] : T{};
    if (weights[i] * size_of(diagonal) < strong_share) ++weak;
  }
  if (weak <= few * n) return plan_on_diagonal(order_for_little_fill(A.pattern));
  if (weak > most * n) {
    const HostCsr pattern = A.whole_pattern();
    const double most_entries = little_fill * static_cast<double>(pattern.columns.size());
    if (auto plan = plan_for_any_pivots(pattern.view(), most_entries)) return std::move(*plan);
  }
  const auto matching = match_rows(A);
  if (const auto* failure = std::get_if<FailedPivot>(&matching)) return *failure;
  const auto& row_of = std::get<std::vector<Index>>(matching);
  Plan plan = plan_on_diagonal(order_for_little_fill(A.pattern_of(row_of).view()));
  for (Index& row : plan.rows) row = row_of[row];
  return plan;
}

/// Factors W A, so that the scale of a row has no say in the choice of pivots.
template <Scalar T>
std::variant<HostFactors<T>, FailedPivot> factor_weighted(
    Nonzeros<T> A, std::span<const Real<T>> weights, const Plan& plan) {
  const Index n = A.pattern.rows();
  const std::vector<Index> places = places_in(plan.columns);
  const auto weighted = [&](const auto& use) {
    for (Index k = 0; k < n; ++k) {
      const Index i = plan.rows[k];
      A.for_each_in_row(i, [&](Index j, T value) { use(places[j], k, weights[i] * value); });
    }
  };
  const SupernodalLu<T> lu(n, weighted, plan.pivoting);
  if (const auto column = lu.failed_column()) {
    // The row that was meant for this column may be sound. One that no matching places is not.
    const auto matching = match_rows(A);
    const auto* unplaced = std::get_if<FailedPivot>(&matching);
    return unplaced != nullptr ? *unplaced : FailedPivot{plan.rows[*column]};
  }

  HostFactors<T> factors{{}, std::vector<Index>(n), plan.columns};
  std::vector<Real<T>> weight(n);
  std::vector<Real<T>> inverse(n);
  for (Index k = 0; k < n; ++k) {
    const Index place = lu.row_places()[k];
    factors.rows[place] = plan.rows[k];
    weight[place] = weights[plan.rows[k]];
    inverse[place] = 1 / weight[place];
  }
  // W A = L U gives A = (W^-1 L W) (W^-1 U).
  const auto unweighted = [&](const auto& use) {
    lu.for_each_entry([&](Index i, Index j, T value) {
      use(i, j, value * inverse[i] * (i > j ? weight[j] : 1));
    });
  };
  factors.matrix = gather_rows<T>(n, unweighted);
  return factors;
}

template <Scalar T>
class Lu final : public HostFactorizer<T> {
 public:
  Lu(HostPattern pattern, std::vector<Index> order)
      : pattern_(HostCsr::copy_of(pattern)), plan_{order, std::move(order)} {
    // Only a guess, as the pattern may be unsymmetric.
    const double enough = most_first_room * static_cast<double>(pattern.columns.size());
    if (!plan_.rows.empty()) plan_.pivoting.expected = predict_fill(pattern, plan_.rows, enough);
  }

  std::variant<HostFactors<T>, FailedPivot> factor(std::span<const T> values) override {
    return within_memory(
        "LU factorisation", pattern_.view().rows(), [&] { return run({pattern_.view(), values}); });
  }

 private:
  std::variant<HostFactors<T>, FailedPivot> run(Nonzeros<T> A) {
    if (A.pattern.rows() == 0) return factors_of_no_rows<T>();
    std::vector<Real<T>> weights(A.pattern.rows());
    for (Index i = 0; i < A.pattern.rows(); ++i) {
      Real<T> sum = 0;
      A.for_each_in_row(i, [&](Index, T value) { sum += size_of(value); });
      if (sum == 0) return FailedPivot{i};
      weights[i] = weight_for(sum);
    }
    if (!plan_.rows.empty()) return run_to_the_limit(A, weights);

    const auto made = make_plan(A, weights);
    if (const auto* failure = std::get_if<FailedPivot>(&made)) return *failure;
    Plan first = std::get<Plan>(made);
    first.pivoting.most_entries = std::min(first.pivoting.most_entries, this->entry_limit);
    // Later values keep the order, however they fill in.
    plan_ = {first.rows, first.columns, {first.pivoting.threshold, first.pivoting.expected}};
    try {
      return factor_weighted(A, weights, first);
    } catch (const Overfilled&) {
      const double most_entries = far_above * first.pivoting.expected.entries;
      plan_ = plan_for_any_pivots(A.whole_pattern().view(), most_entries).value_or(plan_);
      return run_to_the_limit(A, weights);
    }
  }

  std::variant<HostFactors<T>, FailedPivot> run_to_the_limit(
      Nonzeros<T> A, std::span<const Real<T>> weights) {
    plan_.pivoting.most_entries = this->entry_limit;
    try {
      return factor_weighted(A, weights, plan_);
    } catch (const Overfilled&) {
      fail_for_memory("the LU factors of a matrix of {} rows pass their limit of {:.0f} entries",
          A.pattern.rows(), this->entry_limit);
    }
  }

  HostCsr pattern_;
  Plan plan_;  ///< The caller's, or made from the first values that allow one.
};

}  // namespace

template <Scalar T>
std::unique_ptr<HostFactorizer<T>> make_lu(HostPattern pattern, std::vector<Index> order) {
  return within_memory("LU factorisation", pattern.rows(),
      [&] { return std::make_unique<Lu<T>>(pattern, std::move(order)); });
}

SPARSA_INSTANTIATE(make_lu);

}  // namespace sparsa::detail
