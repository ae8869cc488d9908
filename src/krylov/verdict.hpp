// When a solve has succeeded, for every method.
//
// A solve is a series of rounds. Each solves A e = r for a correction, with r scaled to about 1,
// until the method's own residual is small or the method must restart. The verdict is then given on
// r = b - A x computed afresh, and if that falls short, the next round starts from it.
#pragma once

#include "krylov/round.hpp"

namespace sparsa::detail {

/// The norms of a vector: as it is, with each row over its absolute sum in A, and its largest item.
struct Norms {
  double plain = 0;
  double weighted = 0;
  double largest = 0;
};

struct Criteria {
  double rtol = 0;
  double atol = 0;
  double divtol = 0;
  double epsilon = 0;
  int max_iterations = 0;
  int patience = 0;  ///< See `Round::Terms`.
  NormType norm_type = NormType::automatic;
  bool accepts_precision_limit = false;
};

SPARSA_SHARED double ratio(double a, double b) { return a == 0 ? 0 : a / b; }

class Verdict {
 public:
  enum class Stage : std::uint8_t { iterating, stalled, done };

  Verdict() = default;
  explicit Verdict(const Criteria& criteria) : criteria_(criteria) {}

  // What the driver measures before each verdict.
  Norms b;
  Norms whole_r;
  Norms r;                     ///< Without its part in a left null space, which no x can remove.
  double preconditioned = -1;  ///< |M r|, if that is what the method is given.
  double normal = 1;  ///< |A^H r| / (|A| |r|) in least squares; or that with scaled columns.
  double largest_x = 0;
  double largest_correction = 0;

  Round round;

  [[nodiscard]] SPARSA_SHARED Stage stage() const { return stage_; }
  [[nodiscard]] Reason reason() const { return reason_; }
  [[nodiscard]] SPARSA_SHARED int iterations() const { return earlier_steps_ + round.steps(); }

  /// |r| now, going by the method's own residual.
  [[nodiscard]] double estimate() const {
    return stage_ == Stage::iterating ? round.fraction() * r.plain : r.plain;
  }

  /// Judges the true residual, and sets up the next round if there is one.
  SPARSA_SHARED void judge() {
    if (!is_finite(r.plain + b.plain) || !is_finite(largest_x + preconditioned + normal))
      return end(Reason::diverged_nanorinf);
    const Reductions now{ratio(r.plain, b.plain), ratio(r.weighted, b.weighted), normal};
    const bool tests = criteria_.norm_type != NormType::none;
    const bool has_run = round.end() != Round::End::not_begun;
    if (whole_r.plain <= criteria_.atol && (tests || !has_run)) return end(Reason::converged_atol);
    if (tests) {
      const bool is_small = std::max(now.plain, now.weighted) <= criteria_.rtol;
      if (is_small && ratio(whole_r.plain, b.plain) <= criteria_.rtol)
        return end(Reason::converged_rtol);
      if (is_small || r.plain <= criteria_.atol || normal <= criteria_.rtol)
        return end(Reason::converged_rtol_normal);
    }

    const bool gained = record(now);
    if (round.end() == Round::End::failed && !(tests && recovers(gained, now))) {
      return tests && round.failure() == Reason::diverged_stagnation ? stall()
                                                                     : end(round.failure());
    }
    const bool is_spent = iterations() >= criteria_.max_iterations;
    if (!tests && (is_spent || round.end() == Round::End::reached))
      return end(Reason::converged_its);
    if (is_spent) return end(Reason::diverged_its);
    if (tests && has_stalled(gained)) return stall();
    if (preconditioned == 0) return end(Reason::diverged_breakdown);
    begin_round(now);
  }

  /// Judges a stalled residual against the norms of |A| |x| + |b|, the size of its rounding errors.
  SPARSA_SHARED void judge_stall(const Norms& terms) {
    const auto size_beside = [&](const Norms& of) {
      // A test that the residual passes need not be at rounding level as well.
      return normal *
             std::max(r.plain > criteria_.rtol * b.plain ? ratio(r.plain, of.plain) : 0,
                 r.weighted > criteria_.rtol * b.weighted ? ratio(r.weighted, of.weighted) : 0);
    };
    const double error = size_beside(terms);
    if (largest_correction <= 1e-3 * largest_x) {
      if (error > 10 * criteria_.epsilon) return end(Reason::diverged_stagnation);
      // An x so large that its rounding errors rival b has settled on nothing.
      return end(
          size_beside(b) < 1e-2 ? Reason::converged_precision_limit : Reason::diverged_singular);
    }
    // Refinement cannot mend a factor's own errors on a singular matrix, so this allows for them.
    end(error <= std::sqrt(criteria_.epsilon) ? Reason::diverged_singular
                                              : Reason::diverged_stagnation);
  }

 private:
  /// After a round that fell short, the next aims this far below the tolerance, and must cut an
  /// error by `least_gain`.
  static constexpr double margin = 0.5;
  static constexpr double least_gain = 0.7;

  /// A whole cycle of a restarted method that gains less would need 200,000 more to gain 1e-8.
  static constexpr double least_gain_of_cycle = 0.9999;

  /// A breakdown, or the spike near one, is often chance, and a new start from the same x has
  /// another shadow residual.
  static constexpr int most_retries = 3;

  /// Returns whether any error is well below its best so far. One that passes its test counts too:
  /// a method that lowers only that one may need several rounds to move the others.
  SPARSA_SHARED bool record(const Reductions& now) {
    const auto gains = [&](double error, double& best) {
      const bool gained = best > 0 && error <= least_gain * best;
      best = std::min(best, error);
      return gained ? 1 : 0;
    };
    return gains(now.plain, best_.plain) + gains(now.weighted, best_.weighted) +
               gains(now.normal, best_.normal) >
           0;
  }

  SPARSA_SHARED bool recovers(bool gained, const Reductions& now) {
    const Reason failure = round.failure();
    const bool has_stagnated = failure == Reason::diverged_stagnation;
    const bool has_spiked = failure == Reason::diverged_dtol || (has_stagnated && now.plain > 1);
    if (failure == Reason::diverged_breakdown || has_spiked)
      return gained || (round.steps() > 0 && ++retries_ <= most_retries);
    return gained && has_stagnated;
  }

  /// The norm that a minimising method lowers in this round.
  [[nodiscard]] SPARSA_SHARED double minimised() const {
    return preconditioned >= 0 ? preconditioned
                               : (round.metric_scale() != 0 ? r.weighted : r.plain);
  }

  [[nodiscard]] SPARSA_SHARED bool has_stalled(bool gained) const {
    if (round.end() == Round::End::restarts) return minimised() > least_gain_of_cycle * minimised_;
    return round.end() == Round::End::reached && has_margin_ && !gained;
  }

  SPARSA_SHARED void end(Reason reason) {
    reason_ = reason;
    stage_ = Stage::done;
  }

  SPARSA_SHARED void stall() {
    if (!criteria_.accepts_precision_limit) return end(Reason::diverged_stagnation);
    stage_ = Stage::stalled;
  }

  SPARSA_SHARED void begin_round(const Reductions& now) {
    const bool tests = criteria_.norm_type != NormType::none;
    const bool is_left = preconditioned >= 0;
    has_margin_ = round.end() == Round::End::reached || round.end() == Round::End::failed;
    const double aim = tests ? criteria_.rtol * (has_margin_ ? margin : 1) : 0;
    // Below this a recurrence says nothing of the true residual, and heads for underflow.
    const double floor = criteria_.epsilon * criteria_.epsilon;
    const auto needed = [&](double error) {
      return error > 0 ? std::max(aim / error, floor) : HUGE_VAL;
    };
    earlier_steps_ = iterations();
    round = Round({.norm = is_left ? preconditioned : r.plain,
        .weighted_norm = r.weighted,
        .needed = {needed(now.plain), needed(now.weighted), needed(now.normal)},
        .enough = criteria_.atol / r.plain,
        .limit = tests ? criteria_.divtol * std::max(best_.plain, 1.0) / now.plain : HUGE_VAL,
        .flat = tests ? 16 * criteria_.epsilon : -1,
        .most_steps = criteria_.max_iterations - earlier_steps_,
        .patience = tests ? criteria_.patience : std::numeric_limits<int>::max(),
        .favours_weights = !is_left && now.plain <= criteria_.rtol});
    if (is_left) round.measure_by(preconditioned / round.unit());
    minimised_ = minimised();
  }

  Criteria criteria_;
  Stage stage_ = Stage::iterating;
  Reason reason_ = Reason::diverged_its;
  bool has_margin_ = false;
  int earlier_steps_ = 0;
  int retries_ = 0;
  Reductions best_{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  double minimised_ = 0;
};

}  // namespace sparsa::detail
