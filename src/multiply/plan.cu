#include "multiply/plan.hpp"

#include "backend/fail.hpp"
#include "backend/log.hpp"
#include "backend/patterns.hpp"
#include "matrix/transpose.hpp"
#include "multiply/blocks.hpp"
#include "multiply/planner.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
void multiply_slices(const Device& device, const CsrView<Number<T>>& A,
    const SliceView<Number<T>>& slices, const Operands<T>& operands) {
  SPARSA_ON_GPU(device, cuda::multiply_slices(device, A, slices, operands));
  cpu::multiply_slices<T>(A, slices, {operands});
}

template <Scalar T>
void multiply_balanced(const Device& device, const CsrView<Number<T>>& A,
    const BalancedView& schedule, const Operands<T>& operands) {
  SPARSA_ON_GPU(device, cuda::multiply_balanced(device, A, schedule, operands));
  cpu::multiply_balanced(A, schedule, operands);
}

/// z = beta y, unless it is so already.
template <Scalar T>
void finish_as_empty(const Device& device, Index rows, BlockOperands<T> block) {
  if (block.first.y == block.first.z && block.first.beta == Number<T>{1}) return;
  block.first.alpha = 1;
  const Operands<T> operands = block.first;
  const Steps steps = block.z;
  const Offset height = rows;
  const Offset size = height * block.columns;
  if (size == 0) return;
  if (steps.at(height - 1, block.columns - 1) == size - 1) {
    return sweep(device, size, SPARSA_KERNEL((Offset i), { operands.store(i, {}); }));
  }
  for_each(device, size,
      SPARSA_KERNEL((Offset i), { operands.store(steps.at(i % height, i / height), {}); }));
}

std::string counted(Offset count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

template <Scalar T>
Plan<T>::Plan(const MatrixState<T>& A, Op op)
    : op_(op), pattern_(A.pattern), piece_sums_(device()) {
  const Logged logged("MatMultPlan", device());
  csr_ = {pattern_->view(), nullptr};
  RowSplit schedule = split_rows(*pattern_, A.layout(), sizeof(T));
  if (schedule.slices) slices_.emplace(*pattern_, std::move(*schedule.slices));
  balanced_ = std::move(schedule.balanced);
  balanced_entries_ = schedule.balanced_entries;
  if (balanced_)
    piece_sums_ = Buffer<Number<T>>(device(), balanced_->pieces.size() * piece_columns);
}

template <Scalar T>
std::shared_ptr<const Plan<T>> Plan<T>::of(MatrixState<T>& A, Op op) {
  MatrixState<T>& source = oriented(A, op);
  return source.template derive<Plan>(
      {DerivedKey::Purpose::multiply, 0}, [&] { return std::make_shared<Plan>(source, op); });
}

template <Scalar T>
void Plan<T>::refresh(const T* values) {
  csr_.values = reinterpret_cast<const Number<T>*>(values);
  if (!slices_) return;
  const Logged logged("MatMultRefresh", device(), {.bytes = 2.0 * sizeof(T) * csr_.nnz});
  slices_->refresh(csr_, csr_.values);
}

template <Scalar T>
bool Plan<T>::has_two_passes() const {
  return balanced_ && (slices_ || balanced_->count < csr_.rows);
}

template <Scalar T>
bool Plan<T>::fuses_dot() const {
  return !has_two_passes() &&
         (!balanced_ || (balanced_->pieces.size() == 0 && balanced_->hot.columns.size() == 0));
}

template <Scalar T>
void Plan<T>::apply(const BlockOperands<T>& block) const {
  if (block.columns == 0) return;
  Cost cost;
  if (logging()) {
    const double vectors = csr_.cols + (block.first.y != nullptr ? 2.0 : 1.0) * csr_.rows;
    // As stored: asking which diagonals are mirrored would add a copy to the log.
    cost = {flops_per_term<T> * csr_.nnz * block.columns,
        matrix_bytes(0) + vectors * block.columns * sizeof(T)};
  }
  const Logged logged(op_ == Op::plain ? "MatMult" : "MatMultTranspose", device(), cost);
  if (block.first.alpha == Number<T>{}) return finish_as_empty(device(), csr_.rows, block);
  // The reads of a power-law matrix are mostly of x, of which a cache holds one column at best.
  // Hot columns serve one column of x at a time, which pays once four of those outgrow L2.
  const bool is_long = csr_.cols * sizeof(T) > 8 << 20;
  const bool one_by_one =
      block.columns == 1 || (is_long && balanced_ && balanced_->hot.columns.size() > 0);
  if (!one_by_one || !block.has_whole_columns()) return apply_to_block(block);
  for (Index j = 0; j < block.columns; ++j) apply_to_column(block.part(j).first);
}

template <Scalar T>
void Plan<T>::apply_to_column(const Operands<T>& operands) const {
  if (slices_) {
    multiply_slices(device(), csr_, slices_->view(), operands);
  } else if (has_two_passes()) {
    finish_as_empty<T>(device(), csr_.rows, {operands});
  }
  if (!balanced_) return;
  multiply_balanced(
      device(), csr_, balanced_->view(), has_two_passes() ? operands.adding() : operands);
}

template <Scalar T>
void Plan<T>::apply_to_block(const BlockOperands<T>& block) const {
  if (slices_) {
    multiply_block(device(), csr_, slices_->view(), block);
  } else if (has_two_passes()) {
    finish_as_empty(device(), csr_.rows, block);
  }
  if (!balanced_) return;
  BlockOperands<T> rest = block;
  if (has_two_passes()) rest.first = block.first.adding();
  std::unique_lock lock(mutex_, std::defer_lock);
  if (piece_sums_.size() > 0) lock.lock();
  multiply_block(csr_, *balanced_, piece_sums_, rest);
}

template <Scalar T>
double Plan<T>::matrix_bytes(Index mirrored) const {
  double bytes = 0;
  if (slices_) {
    const Slices& layout = slices_->layout;
    const Offset values = (layout.diagonals.size() - mirrored) * csr_.rows + layout.sliced_values();
    bytes += values * sizeof(T) + layout.index_bytes();
  }
  if (balanced_) {
    bytes += balanced_entries_ * (sizeof(T) + sizeof(Index)) + balanced_->count * sizeof(Offset) +
             balanced_->bytes() - balanced_->hot.bytes();
  }
  return bytes;
}

template <Scalar T>
PlanInfo Plan<T>::info() const {
  PlanInfo info;
  const auto describe = [&](const std::string& part) {
    info.description += (info.description.empty() ? "" : "; ") + part;
  };
  if (slices_) {
    const Slices& layout = slices_->layout;
    info.layout = balanced_ ? Layout::hyb : (layout.groups > 0 ? Layout::ell : Layout::dia);
    info.diagonals = static_cast<Index>(layout.diagonals.size());
    info.mirrored_diagonals = slices_->count_mirrored();
    info.bytes += slices_->bytes();
    if (info.diagonals > 0) {
      describe(counted(info.diagonals, "diagonal") +
               (info.mirrored_diagonals == 0
                       ? ""
                       : fmt::format(", {} read from the mirror image", info.mirrored_diagonals)));
    }
    if (layout.groups > 0) {
      info.block_size = layout.choice.block;
      const double narrow = 1 - static_cast<double>(layout.high.size()) / layout.low.size();
      describe(fmt::format("slices of {} rows, {:.0f}% with 16-bit indices{}", layout.height,
          100 * narrow,
          info.block_size > 1 ? fmt::format(", one for each {} columns", info.block_size) : ""));
    }
  }
  if (balanced_) {
    info.csr_rows = balanced_->count;
    info.bytes += balanced_->bytes() + piece_sums_.bytes().size();
    describe(counted(info.csr_rows, "row") + " in balanced CSR");
    if (const Offset hot = balanced_->hot.columns.size(); hot > 0)
      describe(counted(hot, "column") + " in shared memory");
  }
  if (op_ != Op::plain) {
    info.bytes += csr_.nnz * (sizeof(T) + sizeof(Index) + sizeof(Offset)) +
                  (csr_.rows + Offset{1}) * sizeof(Offset);
  }
  info.bytes_per_entry = csr_.nnz > 0 ? matrix_bytes(info.mirrored_diagonals) / csr_.nnz : 0;
  return info;
}

SPARSA_INSTANTIATE_CLASS(Plan);

}  // namespace sparsa::detail
