// The kept symbolic phase of (A B) C. A Galerkin product is this with an explicit transpose.
#pragma once

#include "product/chunked_plan.hpp"

namespace sparsa::detail {

/// Keeps the pattern of A B if the budget allows, and makes its values in as few steps as fit.
/// Otherwise it is a ChunkedPlan. The bits are the same either way.
class TriplePlan {
 public:
  TriplePlan(const Pattern& A, const Pattern& B, const Pattern& C, Budget& budget);

  [[nodiscard]] const std::shared_ptr<const Pattern>& pattern() const {
    return chunked_ ? chunked_->pattern() : second_->pattern();
  }

  /// Writes the values of A B C. It neither allocates nor waits, and can be captured in a graph.
  template <Scalar T>
  void multiply(const Sparse<T>& A, const Sparse<T>& B, const Sparse<T>& C, T* values) const {
    T* buffer = reinterpret_cast<T*>(between_.bytes().data());
    if (chunked_) return chunked_->multiply(A, B, C, buffer, values);
    if (steps_.empty()) {
      first_->multiply(A, B, buffer);
      second_->multiply<T>({first_->pattern()->view(), buffer}, C, values);
    }
    for (const Step& step : steps_) {
      T* between = buffer - step.first_entry;
      first_->multiply(step.first_rows, A, B, between);
      second_->multiply<T>(step.second_rows, {first_->pattern()->view(), between}, C, values);
    }
  }

 private:
  struct Step {
    Offset first_entry;  ///< Of A B.
    Bins first_rows;
    Bins second_rows;
  };

  std::unique_ptr<const PairPlan> first_;
  std::unique_ptr<const PairPlan> second_;
  std::vector<Step> steps_;                     ///< None if all values fit at once.
  std::unique_ptr<const ChunkedPlan> chunked_;  ///< In place of those.
  Allocation between_;                          ///< Values of A B.
};

}  // namespace sparsa::detail
