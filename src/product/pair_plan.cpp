#include "product/pair_plan.hpp"

#include "backend/ordering.hpp"
#include "product/count.hpp"
#include "product/repeats.hpp"

namespace sparsa::detail {

/// A product as far as its offsets.
struct PairPlan::Counted {
  Counted(const Pattern& A, const Pattern& B, Budget& budget)
      : leaders(find_leaders(A.device(), A.view(), B.view(), budget.left() / 2)),
        kernels(A.device(), B.view().cols, budget.value_size(), budget.left() / 3),
        offsets(A.device(), A.shape().rows + 1),
        rows{.A = A.view(), .B = B.view(), .lengths = offsets.data(), .leaders = leaders.data()} {
    budget.spend(leaders);
    budget.spend(kernels.memory());
  }

  /// Whether there are at most `most` entries. If not, `entries` is only a lower bound.
  bool count(Offset most, Offset spare, Offset for_draft) {
    if (const Device& device = kernels.device(); !device.is_cuda() && rows.leaders == nullptr) {
      // Only what is written takes up memory. Threads may get up to twice their share of the rows.
      const Offset terms = rows.A.nnz * mean_length(rows.B);
      kernels.tables().begin_draft(
          rows.A.rows, 2 * terms, std::min(for_draft, free_bytes(device) / 8));
    }
    const std::optional<Offset> excess = count_rows(kernels, rows, most, spare);
    entries = excess ? *excess : counts_to_offsets(offsets);
    rows.offsets = std::exchange(rows.lengths, nullptr);
    return !excess;
  }

  Buffer<Index> leaders;
  RowKernels kernels;
  Buffer<Offset> offsets;
  ProductRows rows;
  Offset entries = 0;
};

std::unique_ptr<PairPlan> PairPlan::of_result(const Pattern& A, const Pattern& B, Budget& budget) {
  const Device& device = A.device();
  budget.allow(offset_bytes(A.shape().rows));
  Counted counted(A, B, budget);
  if (!counted.count(room_for_entries(device, budget), budget.left(), budget.left())) {
    refuse_result(device, {A.shape().rows, B.shape().cols}, counted.entries, budget);
  }
  budget.allow(counted.entries * budget.entry_size());
  return finish(std::move(counted), budget, 0);
}

PairPlan::Intermediate PairPlan::of_intermediate(
    const Pattern& A, const Pattern& B, Budget& budget) {
  const Device& device = A.device();
  if (offset_bytes(A.shape().rows) > budget.left()) return {};
  Budget trial = budget;
  trial.spend(offset_bytes(A.shape().rows));
  Counted counted(A, B, trial);
  const auto share = [&](Offset quarters) {
    return std::min(trial.left(), free_bytes(device) / 4) / 4 * quarters;
  };
  counted.count(std::numeric_limits<Offset>::max(), trial.left(), share(1));
  if (counted.entries > share(3) / Offset{sizeof(Index)}) return {};
  trial.spend(counted.entries * Offset{sizeof(Index)});
  const Offset capacity = std::min(counted.entries, share(2) / trial.value_size());
  if (capacity < counted.entries &&
      capacity < extent_of(device, counted.rows, {0, A.shape().rows}).longest) {
    return {};
  }
  budget = trial;
  budget.spend(capacity * budget.value_size());
  return {finish(std::move(counted), budget, budget.left() / 2), capacity};
}

Bins PairPlan::bins(const PatternView& A, const PatternView& B, Range rows, Budget& budget) const {
  Bins bins(pattern_->device(), {.A = A, .B = B, .offsets = pattern_->view().offsets}, rows,
      budget.left());
  budget.spend(bins.memory());
  return bins;
}

std::unique_ptr<PairPlan> PairPlan::finish(Counted counted, Budget& budget, Offset held_back) {
  auto& [leaders, kernels, offsets, rows, entries] = counted;
  const Device device = kernels.device();
  const Range all{0, rows.A.rows};
  Buffer<Index> columns(device, entries);
  rows.columns = columns.data();
  // Speed is not worth the memory that the values, or the caller, will need.
  const auto spare = [&] {
    return std::min(
        budget.left() - held_back, (free_bytes(device) - columns.size() * budget.value_size()) / 2);
  };

  ProductRows every_row = rows;
  every_row.leaders = nullptr;
  Bins bins(device, every_row, all, spare());
  budget.spend(bins.memory());
  const Bins of_leaders = leaders.size() > 0 ? Bins(device, rows, all, spare()) : Bins(device);
  budget.spend(-std::ssize(leaders.bytes()));  // The map takes them over.
  SlotMap map(rows, leaders, spare() - std::ssize(of_leaders.memory().bytes()));
  budget.spend(map.bytes());

  kernels.find_columns(
      rows, rows.leaders != nullptr ? of_leaders : bins, columns.data(), map.view());
  kernels.tables().end_draft();
  repeat_columns(device, rows, entries, columns.data());
  auto pattern = std::make_shared<Pattern>(
      Shape{rows.A.rows, rows.B.cols}, std::move(offsets), std::move(columns));
  return std::unique_ptr<PairPlan>(
      new PairPlan(std::move(pattern), std::move(kernels), std::move(bins), std::move(map)));
}

}  // namespace sparsa::detail
