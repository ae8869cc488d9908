// An incomplete factorisation on the GPU, in one kernel on the levels of its lower solve.
//
// A row stays in shared memory. For a batch of earlier rows, its lanes first find where their
// entries fall in it, then wait once for all their values, and only then subtract them. So the
// searches are done before the row's turn comes.
#include "backend/cuda/loads.cuh"
#include "backend/cuda/pack_lane.cuh"
#include "backend/sums.hpp"
#include "factor/cuda/in_order.cuh"
#include "factor/cuda/waiting.cuh"
#include "factor/elimination.hpp"

namespace sparsa::detail::cuda {
namespace {

/// Earlier rows taken at once. 4, 5 and 7 took more registers and were no faster on an H200.
constexpr int batch = 3;

template <Scalar T>
class SharedRow {
 public:
  using N = Number<T>;
  using Row = typename Elimination<T>::Row;

  __device__ SharedRow(
      const Elimination<T>& elimination, const Row& row, Teammate me, Index* columns, N* values)
      : elimination_(elimination), row_(row), me_(me), columns_(columns), values_(values) {
#pragma unroll 4
    for (int t = me.rank; t < row.length; t += me.lanes) {
      columns[t] = row.columns[t];
      values[t] = row.given[t];
    }
    __syncwarp();
  }

  /// Removes the row's entries [begin, end).
  __device__ void eliminate(Index begin, Index end, const N* gate) {
    const PatternView& A = elimination_.schedule.triangle.A;
    Awaited<N, batch*(width + 1)>
        needed;  // The entries that each lane subtracts, then the inverse pivots.
    Index wanted[batch * width];
    Offset sources[batch * width];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const bool exists = begin + k < end;
      const Index earlier = exists ? columns_[begin + k] : row_.number;
      const auto upper = std::bit_cast<UpperPart>(
          reused(reinterpret_cast<const int4*>(elimination_.upper_parts + earlier)));
#pragma unroll
      for (int j = 0; j < width; ++j) {
        const Offset source = sources[k * width + j] = upper.begin + me_.rank + j * me_.lanes;
        // An entry above a diagonal is never in column 0, so that stands for none.
        wanted[k * width + j] = reused_if(exists && source < upper.end, A.columns + source);
      }
    }
    int targets[batch * width];
    find(wanted, targets);
#pragma unroll
    for (int i = 0; i < batch * width; ++i)
      needed.expect(i, targets[i] > 0, elimination_.factors + sources[i]);
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const bool exists = begin + k < end;
      needed.expect(batch * width + k, exists,
          elimination_.inverse_pivots + (exists ? columns_[begin + k] : 0));
    }
    needed.wait(gate);

#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (begin + k < end) {
        const N multiplier = values_[begin + k] * needed.values[batch * width + k];
#pragma unroll
        for (int i = k * width; i < (k + 1) * width; ++i) {
          if (targets[i] > 0) values_[targets[i]] -= multiplier * needed.values[i];
        }
        if (me_.rank == 0) elimination_.factors[row_.first + begin + k] = multiplier;
      }
      __syncwarp();
    }
  }

 private:
  static constexpr int width = subtracted_per_lane;

  /// Bisects for all the columns in step. Position 0 means none, as no entry is subtracted from it.
  template <int Count>
  __device__ void find(const Index (&wanted)[Count], int (&positions)[Count]) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) positions[i] = 0;
    for (int left = row_.length; left > 1; left -= left / 2) {
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        if (columns_[positions[i] + left / 2] <= wanted[i]) positions[i] += left / 2;
      }
    }
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (columns_[positions[i]] != wanted[i]) positions[i] = 0;
    }
    __syncwarp();
  }

  const Elimination<T>& elimination_;
  const Row& row_;
  Teammate me_;
  const Index* columns_;
  N* values_;
};

template <Scalar T>
struct EliminateRows {
  static constexpr int blocks = is_complex<T> ? 4 : 6;
  Elimination<T> elimination;

  __device__ void operator()(EliminationTask task) const {
    __shared__ Index columns[in_order_threads * held_per_lane];
    __shared__ Number<T> values[in_order_threads * held_per_lane];
    const PackLane lane(task.pack);
    const Teammate me{lane.rank, lane.lanes};
    const auto row = elimination.row(lane.row);
    const Number<T>* gate =
        elimination.inverse_pivots + elimination.schedule.rows[task.pack.first - task.reach];
    if (task.is_oversized != 0) return elimination.factor(row, me, [] { __syncwarp(); });

    const int start = (static_cast<int>(threadIdx.x) - lane.rank) * held_per_lane;
    SharedRow<T> shared(elimination, row, me, columns + start, values + start);
    const Index steps = warp_all(Largest<Index>{row.lower_length}).value;
    // The last batch is the full one, since the rows nearest the diagonal are ready last.
#pragma unroll 1
    for (int after = (steps + batch - 1) / batch - 1; after >= 0; --after) {
      const Index end = std::max(row.lower_length - after * batch, 0);
      shared.eliminate(std::max(end - batch, 0), end, after == 0 ? gate : nullptr);
    }
    elimination.settle(row, values + start, me);
  }
};

}  // namespace

template <Scalar T>
void eliminate(const Device& device, const Elimination<T>& elimination,
    std::span<const EliminationTask> tasks) {
  const Gpu& gpu = Gpu::of(device);
  constexpr Offset levels_ahead = 16;
  const Offset per_level = std::ssize(tasks) / elimination.schedule.levels.count;
  in_order(
      gpu, tasks, std::max<Offset>(per_level * levels_ahead, 256), EliminateRows<T>{elimination});
}

SPARSA_INSTANTIATE(eliminate);

}  // namespace sparsa::detail::cuda
