// One round of a solve, from the side of the method: how far it must get, and when it has to stop.
#pragma once

#include <algorithm>

#include "backend/sums.hpp"
#include "sparsa/report.hpp"

namespace sparsa::detail {

/// The three measures of a residual, each as a fraction of some earlier value.
struct Reductions {
  double plain;
  double weighted;
  double normal;
};

class Round {
 public:
  enum class End : std::uint8_t { not_begun, reached, restarts, failed };

  /// All but the norms are fractions of the residual at the start.
  struct Terms {
    double norm;
    double weighted_norm;
    Reductions needed;  ///< The plain and the weighted one, or else the normal one.
    double enough;      ///< By itself.
    double limit;
    double flat;  ///< A relative change so small is none.
    int most_steps;
    int patience;          ///< The most steps without a new least residual.
    bool favours_weights;  ///< Only the weighted test still fails.
  };

  Round() = default;
  SPARSA_SHARED explicit Round(const Terms& terms)
      : terms_(terms),
        end_(End::reached),
        unit_(std::ldexp(1.0, std::max(std::ilogb(terms.norm), -1000))),
        start_(terms.norm / unit_),
        weight_scale_(terms.weighted_norm > 0 ? unit_ / terms.weighted_norm : 0) {
    watch();
  }

  [[nodiscard]] SPARSA_SHARED End end() const { return end_; }
  [[nodiscard]] SPARSA_SHARED Reason failure() const { return failure_; }
  [[nodiscard]] SPARSA_SHARED int steps() const { return steps_; }
  [[nodiscard]] SPARSA_SHARED double fraction() const { return fraction_; }

  /// The power of two by which this round's r and e are divided.
  [[nodiscard]] SPARSA_SHARED double unit() const { return unit_; }

  /// What multiplies the rows' weights, so that the weighted norm starts at 1. It is zero while
  /// that norm, which costs a further vector in each step, cannot matter yet.
  [[nodiscard]] SPARSA_SHARED double weight_scale() const { return watched_scale_; }

  /// The same for the norm that a method should minimise: zero for the plain one.
  [[nodiscard]] SPARSA_SHARED double metric_scale() const {
    return terms_.favours_weights ? weight_scale_ : 0;
  }

  /// For a method that knows only one norm of its residual, which is now `norm`. That one must then
  /// fall as far as either test needs.
  SPARSA_SHARED void measure_by(double norm) {
    start_ = norm;
    is_blind_ = true;
    watch();
    terms_.needed.plain = std::min(terms_.needed.plain, terms_.needed.weighted);
  }

  [[nodiscard]] SPARSA_SHARED bool diverges(double norm) const {
    return norm > terms_.limit * start_;
  }

  SPARSA_SHARED void fail(Reason reason) {
    end_ = End::failed;
    failure_ = reason;
  }

  SPARSA_SHARED void restart() { end_ = End::restarts; }

  /// Counts a step that left the method's residual with this norm. Returns whether it was the last.
  SPARSA_SHARED bool ends_with(double norm, double weighted, double normal) {
    ++steps_;
    fraction_ = norm / start_;
    watch();
    const Reductions& needed = terms_.needed;
    if (fraction_ <= terms_.enough || normal <= needed.normal) return true;
    if (fraction_ <= needed.plain)
      return weighted <= needed.weighted || steps_ >= terms_.most_steps;
    if (is_stuck(fraction_ * normal)) fail(Reason::diverged_stagnation);
    return end_ == End::failed || steps_ >= terms_.most_steps;
  }

 private:
  /// A step that gains more than this may end a round unwatched. The verdict then catches it, and a
  /// method so fast loses little by starting again.
  static constexpr double watch_within = 100;

  static constexpr int longest_standstill = 200;

  SPARSA_SHARED void watch() {
    const bool is_near = fraction_ <= watch_within * terms_.needed.plain;
    watched_scale_ = is_near && !is_blind_ ? weight_scale_ : 0;
  }

  SPARSA_SHARED bool is_stuck(double level) {
    if (std::fabs(level - level_) > terms_.flat * level_) {
      level_ = level;
      moved_at_ = steps_;
    }
    if (level < 0.999 * least_) {
      least_ = level;
      gained_at_ = steps_;
    }
    return steps_ - moved_at_ >= longest_standstill || steps_ - gained_at_ >= terms_.patience;
  }

  Terms terms_{};
  End end_ = End::not_begun;
  Reason failure_{};
  bool is_blind_ = false;
  int steps_ = 0;
  int moved_at_ = 0;
  int gained_at_ = 0;
  double unit_ = 1;
  double start_ = 1;
  double weight_scale_ = 0;
  double watched_scale_ = 0;
  double fraction_ = 1;
  double level_ = 1;
  double least_ = 1;
};

}  // namespace sparsa::detail
