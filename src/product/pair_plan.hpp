// The kept symbolic phase of a product of two matrices.
#pragma once

#include <memory>

#include "product/budget.hpp"
#include "product/kernels.hpp"

namespace sparsa::detail {

/// An operand of a numeric phase. Its pattern equals the one that was planned with.
template <Scalar T>
struct Sparse {
  PatternView pattern;
  const T* values;
};

/// It holds nothing of the operands, and knows only the size of their scalars.
class PairPlan {
 public:
  /// Refuses a result that the device has no room for.
  static std::unique_ptr<PairPlan> of_result(const Pattern& A, const Pattern& B, Budget& budget);

  struct Intermediate {
    std::unique_ptr<PairPlan> plan;  ///< Null if the pattern does not fit the budget.
    Offset capacity = 0;             ///< Values set aside in the budget: a row's at least.
  };

  /// For a product that is itself workspace. It leaves some budget for the one that follows.
  static Intermediate of_intermediate(const Pattern& A, const Pattern& B, Budget& budget);

  [[nodiscard]] const std::shared_ptr<const Pattern>& pattern() const { return pattern_; }

  /// Writes the values of A B. It neither allocates nor waits, and can be captured in a graph.
  template <Scalar T>
  void multiply(const Sparse<T>& A, const Sparse<T>& B, T* values) const {
    multiply(bins_, A, B, values);
  }

  /// The same for some of the rows.
  template <Scalar T>
  void multiply(const Bins& bins, const Sparse<T>& A, const Sparse<T>& B, T* values) const {
    const PatternView C = pattern_->view();
    kernels_.add_terms({.A = A.pattern, .B = B.pattern, .offsets = C.offsets, .columns = C.columns},
        bins, map_.view(), A.values, B.values, values);
  }

  [[nodiscard]] Bins bins(
      const PatternView& A, const PatternView& B, Range rows, Budget& budget) const;

 private:
  struct Counted;

  PairPlan(std::shared_ptr<const Pattern> pattern, RowKernels kernels, Bins bins, SlotMap map)
      : pattern_(std::move(pattern)),
        kernels_(std::move(kernels)),
        bins_(std::move(bins)),
        map_(std::move(map)) {}

  static std::unique_ptr<PairPlan> finish(Counted counted, Budget& budget, Offset held_back);

  std::shared_ptr<const Pattern> pattern_;
  RowKernels kernels_;
  Bins bins_;
  SlotMap map_;
};

}  // namespace sparsa::detail
