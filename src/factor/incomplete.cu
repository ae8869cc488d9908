// ILU(k) and IC(k). For a Hermitian matrix ILU gives U = L^H, so one elimination serves both.
#include "backend/log.hpp"
#include "backend/patterns.hpp"
#include "factor/elimination.hpp"
#include "factor/factorizer.hpp"
#include "factor/host/host.hpp"
#include "matrix/diagonal.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
void eliminate(
    const Buffer<EliminationTask>& tasks, Index bandwidth, const Elimination<T>& elimination) {
  SPARSA_ON_GPU(tasks.device(), cuda::eliminate(tasks.device(), elimination, tasks.span()));
  cpu::eliminate(elimination, bandwidth);
}

/// Of a pattern with no empty row.
Index bandwidth_of(const Pattern& pattern) {
  const PatternView A = pattern.view();
  const auto farthest = SPARSA_KERNEL((Offset row), {
    return Largest<Offset>{row - A.columns[A.offsets[row]]} +
           Largest<Offset>{A.columns[A.offsets[row + 1] - 1] - row};
  });
  return static_cast<Index>(reduce(pattern.device(), A.rows, farthest).value);
}

Buffer<UpperPart> find_upper_parts(const Schedule& schedule) {
  const TriangleView lower = schedule.triangle();
  Buffer<UpperPart> parts(schedule.rows.device(), lower.A.rows);
  UpperPart* part = parts.data();
  for_each(parts.device(), parts.size(), SPARSA_KERNEL((Offset row), {
    part[row] = {lower.A.offsets[row] + lower.lengths[row] + 1, lower.A.offsets[row + 1]};
  }));
  return parts;
}

SharedPattern with_fill(const SharedPattern& pattern, int levels) {
  if (levels == 0) return pattern;
  const HostCsr filled =
      fill_levels({pattern->offsets(Side::host), pattern->columns(Side::host)}, levels);
  const Device& device = pattern->device();
  return std::make_shared<Pattern>(pattern->shape(), Buffer<Offset>(device, filled.offsets),
      Buffer<Index>(device, filled.columns));
}

template <Scalar T>
class Incomplete final : public Factorizer<T> {
 public:
  Incomplete(Workload<T> workload, SolveLayout layout)
      : Factorizer<T>(std::move(workload)),
        schedule_(std::make_shared<Schedule>(this->work.pattern, Triangle::lower)),
        tasks_(elimination_tasks(*schedule_)),
        bandwidth_(device().is_cuda() ? 0 : bandwidth_of(*this->work.pattern)),
        upper_parts_(find_upper_parts(*schedule_)),
        factors_(unset_matrix<T>(this->work.pattern)),
        inverse_pivots_(device(), factors_.rows()),
        rows_in_work_(device(), factors_.nnz()),
        events_(device(), 1) {
    const std::span<const Index> order = this->work.order.span();
    this->chain = std::make_shared<Chain<T>>(links_of(factors_, layout, schedule_),
        Buffer<Index>(device(), order), Buffer<Index>(device(), order));
  }

  typename Factorizer<T>::Attempt attempt(
      const Number<T>* loaded, PivotRule rule, double rescue) override {
    events_.zero();
    mark_pending(device(), inverse_pivots_.span());
    {
      const auto out = factors_.write_values(Side::device);
      if (device().is_cuda()) mark_pending(device(), std::span(numbers(out), out.size()));
      eliminate<T>(tasks_, bandwidth_,
          {schedule_->view(), upper_parts_.data(), loaded, rows_in_work_.data(), numbers(out),
              inverse_pivots_.data(), rule, static_cast<Real<T>>(rescue), events_.data()});
    }
    const PivotEvents events = fetch(device(), events_.data());
    if (events.refused == 0) return {{}, events.rescued != 0};
    return {find_bad_pivot(factors_, nullptr, this->work, loaded, rule)};
  }

  [[nodiscard]] bool can_rescue() const override { return true; }

 private:
  [[nodiscard]] const Device& device() const { return this->work.pattern->device(); }

  std::shared_ptr<const Schedule> schedule_;
  Buffer<EliminationTask> tasks_;
  Index bandwidth_;  ///< For the CPU.
  Buffer<UpperPart> upper_parts_;
  Matrix<T> factors_;
  Buffer<Number<T>> inverse_pivots_;
  Buffer<Number<T>> rows_in_work_;
  Buffer<PivotEvents> events_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<Factorizer<T>> make_incomplete(
    const Matrix<T>& A, Factorization kind, const FactorOptions& options) {
  const SharedPattern& given = A.state()->pattern;
  SharedPattern pattern =
      kind == Factorization::icc ? symmetrized(given) : pattern_with_diagonal(given);
  Buffer<Index> order = order_rows(pattern, options.ordering);
  pattern = reordered(pattern, order);
  return std::make_unique<Incomplete<T>>(
      Workload<T>(with_fill(pattern, options.levels), std::move(order)), options.layout);
}

SPARSA_INSTANTIATE(make_incomplete);

}  // namespace sparsa::detail
