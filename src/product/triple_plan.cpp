#include "product/triple_plan.hpp"

#include "product/count.hpp"

namespace sparsa::detail {

TriplePlan::TriplePlan(const Pattern& A, const Pattern& B, const Pattern& C, Budget& budget)
    : between_(A.device(), 0, 1) {
  const Device& device = A.device();
  auto [first, capacity] = PairPlan::of_intermediate(A, B, budget);
  if (!first) {
    chunked_ = std::make_unique<ChunkedPlan>(A, B, C, budget);
    between_ = Allocation(device, chunked_->capacity(), budget.value_size());
    return;
  }
  first_ = std::move(first);
  between_ = Allocation(device, capacity, budget.value_size());
  second_ = PairPlan::of_result(*first_->pattern(), C, budget);

  const PatternView AB = first_->pattern()->view();
  for (Range rows; rows.end < AB.rows && capacity < AB.nnz;) {
    rows = {rows.end, end_of_chunk(device, AB.by_rows(), rows.end, capacity)};
    steps_.push_back({fetch(device, AB.offsets + rows.begin), first_->bins(A.view(), rows, budget),
        second_->bins(AB, rows, budget)});
  }
}

}  // namespace sparsa::detail
