// One counting pass, which writes nearly in order for a matrix with any locality. It takes a
// quarter of the time of a radix sort.
#include "matrix/cpu/transpose.hpp"

#include "backend/cpu/patterns.hpp"

namespace sparsa::detail::cpu {

// Each thread has a run of the entries, and a cursor in every column.
void transpose_pattern(const PatternView& A, Offset* offsets, Index* columns, Offset* sources) {
  const Offset cols = A.cols;
  const Offset runs = std::clamp<Offset>(A.nnz / (cols + 1), 1, omp_get_max_threads());
  const Offset length = ceil_div(A.nnz + 1, runs);
  auto cursors = Buffer<Index>::zeros(Device::cpu(), runs * cols);
  Index* all = cursors.data();
  for_each_chunk(A.nnz, length, A.nnz, [=](Offset run, Offset begin, Offset end) {
    for (Offset entry = begin; entry < end; ++entry) ++all[run * cols + A.columns[entry]];
  });

  const auto count_column = [=](Offset column) {
    Index before = 0;
    for (Offset run = 0; run < runs; ++run)
      before += std::exchange(all[run * cols + column], before);
    offsets[column] = before;
  };
  for_each(cols, count_column, runs);
  cpu_context()->exclusive_scan({offsets, offsets + cols + 1});

  for_each_chunk(A.nnz, length, A.nnz, [=](Offset run, Offset entry, Offset end) {
    Index* cursor = all + run * cols;
    for (Index row = segment_of(A.offsets, 0, A.rows - 1, entry); entry < end; ++row) {
      for (const Offset stop = std::min(end, A.offsets[row + 1]); entry < stop; ++entry) {
        const Offset place = offsets[A.columns[entry]] + cursor[A.columns[entry]]++;
        columns[place] = row;
        sources[place] = entry;
      }
    }
  });
}

}  // namespace sparsa::detail::cpu
