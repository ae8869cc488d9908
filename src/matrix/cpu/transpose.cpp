#include "matrix/cpu/transpose.hpp"

#include <numeric>
#include <vector>

namespace sparsa::detail::cpu {
namespace {

/// A run has more entries than cursors.
Offset run_length_for(const PatternView& A) {
  const Offset runs = std::clamp<Offset>(A.nnz / (Offset{A.cols} + 1), 1, omp_get_max_threads());
  return ceil_div(A.nnz + 1, runs);
}

}  // namespace

ColumnCursors::ColumnCursors(const PatternView& A, Offset* offsets)
    : cols_(A.cols),
      run_length_(run_length_for(A)),
      runs_(std::max<Offset>(ceil_div(A.nnz, run_length_), 1)),
      earlier_(Buffer<Offset>::zeros(Device::cpu(), (runs_ - 1) * cols_)),
      last_(offsets + 1) {
  cpu_context()->zero(offsets, (cols_ + 1) * sizeof(Offset));
  for_each_chunk(A.nnz, run_length_, A.nnz, [&](Offset run, Offset begin, Offset end) {
    Offset* counts = of(run);
    for (const Index column : std::span(A.columns + begin, A.columns + end)) ++counts[column];
  });

  // A scan in two levels, by column and then by run, over blocks of columns.
  const Offset work = runs_ * cols_;
  const Offset block = std::max<Offset>(ceil_div(cols_, runs_), 1);
  std::vector<Offset> before(runs_ + 1);
  for_each_chunk(runs_ > 1 ? cols_ : 0, block, work, [&](Offset chunk, Offset first, Offset last) {
    for (Offset run = 0; run < runs_; ++run)
      before[chunk] += std::reduce(of(run) + first, of(run) + last);
  });
  cpu_context()->exclusive_scan(before);
  for_each_chunk(cols_, block, work, [&](Offset chunk, Offset first, Offset last) {
    Offset* earlier = earlier_.data();
    Offset* latest = last_;
    const Offset cols = cols_;
    const Offset others = earlier_.size();
    Offset place = before[chunk];
    for (Offset column = first; column < last; ++column) {
      for (Offset i = column; i < others; i += cols) place += std::exchange(earlier[i], place);
      place += std::exchange(latest[column], place);
    }
  });
}

void transpose_pattern(const PatternView& A, Offset* offsets, Index* columns, Offset* sources) {
  transpose_with(A, offsets, columns, [=](Offset place, Offset entry) { sources[place] = entry; });
}

}  // namespace sparsa::detail::cpu
