// A triangular solve on the GPU, in one kernel: a warp for each pack of rows. All that a row needs
// is in registers before its unknowns are ready, so a level costs one trip to L2 and back, or much
// less where it follows another in the same block.
#include "backend/cuda/loads.cuh"
#include "backend/cuda/pack_lane.cuh"
#include "backend/sums.hpp"
#include "factor/cuda/handover.cuh"
#include "factor/cuda/in_order.cuh"
#include "factor/cuda/waiting.cuh"
#include "factor/substitution.hpp"

namespace sparsa::detail::cuda {
namespace {

/// Up to `entries_per_lane` terms of a row's sum.
template <Scalar T, SolveLayout Layout>
class Terms {
 public:
  using N = Number<T>;

  Terms() = default;

  __device__ Terms(const Substitution<T>& solve, const typename Substitution<T>::Row& row,
      Index first, const PackLane& lane) {
    Index latest = 0;
#pragma unroll
    for (int k = 0; k < entries_per_lane; ++k) {
      const int i = lane.rank + k * lane.lanes;
      const bool exists = i < row.length - first;
      const Offset entry = (Offset{first} + i) * row.step;
      const Index position =
          solve.template position_of<Layout>(reused_if(exists, row.columns + entry));
      coefficients_[k] = reused_if(exists, row.values + entry);
      positions_[k] = exists ? position : -1;
      latest = std::max(latest, positions_[k]);
    }
    latest_ = warp_all(Largest<Index>{latest}).value;
  }

  __device__ N sum(const N* unknowns, const Handover<N>& near, Index reach) const {
    Awaited<N, entries_per_lane> needed;
#pragma unroll
    for (int k = 0; k < entries_per_lane; ++k)
      needed.expect(k, positions_[k] >= 0 && !near.has(positions_[k]), unknowns + positions_[k]);
    const int earlier_warps = near.warps_up_to(latest_);
    const Index latest = std::min(latest_, near.first);
    needed.wait(reach > 0 && latest >= reach ? unknowns + (latest - reach) : nullptr);
    near.await(earlier_warps);
#pragma unroll
    for (int k = 0; k < entries_per_lane; ++k) {
      if (near.has(positions_[k])) needed.values[k] = near[positions_[k]];
    }
    N sum{};
#pragma unroll
    for (int k = 0; k < entries_per_lane; ++k) sum += coefficients_[k] * needed.values[k];
    return sum;
  }

 private:
  N coefficients_[entries_per_lane];
  Index positions_[entries_per_lane];
  Index latest_;
};

/// With `Most` above 1, a warp solves its rows for one column after another, and the next level
/// starts on the first column meanwhile.
template <SolveLayout Layout, int Most, Scalar T>
__device__ void solve_pack(Substitution<T> solve, GpuTask task, Handover<Number<T>> handover) {
  using N = Number<T>;
  const PackLane lane(task.pack);
  const Index number = solve.schedule.rows[lane.row];
  const auto row = solve.template row<Layout>(lane.row);
  solve.b = {&solve.b[number]};
  solve.x = {&solve.x[number]};
  // Several columns do not fit in L2, and the rows that poll these would wait for memory.
  for (int j = 0; Most > 1 && j < solve.count; ++j) prefetch(solve.column(j).unknowns + lane.row);

  Terms<T, Layout> last;
  int busy = 0;
#pragma unroll 1
  for (int j = 0; j < (Most > 1 ? solve.count : 1); ++j) {
    const Substitution<T> one = solve.column(j);
    const Handover<N> near = handover.column(j);
    // Only a row with the whole warp has more than one batch.
    constexpr int batch = entries_per_lane * warp_size;
    N sum{};
    Index first = 0;
#pragma unroll 1
    for (; row.length - first > batch; first += batch) {
      sum += Terms<T, Layout>(solve, row, first, lane).sum(one.unknowns, near, task.reach);
    }
    const auto equation = one.equation(lane.row, 0);
    if (j == 0) {
      last = {solve, row, first, lane};
      busy = warp_all(Largest<int>{std::min(lane.lanes, row.length)}).value;
    }
    sum = lane.row_sum(sum + last.sum(one.unknowns, near, task.reach), busy);
    const N unknown = equation.start - equation.weight * sum;
    if (lane.rank == 0 && near.has(lane.row)) near[lane.row] = unknown;
    near.pass_on();
    if (lane.rank == 0) one.store(lane.row, equation.result, unknown);
  }
}

template <Scalar T, SolveLayout Layout, int Most>
struct WideLevels {
  static constexpr int blocks = (sizeof(T) == 16 ? 6 : 8) - (Most > 1 ? 1 : 0);
  Substitution<T> solve;

  __device__ void operator()(GpuTask task) const { solve_pack<Layout, Most>(solve, task, {}); }
};

/// A block takes consecutive tasks, and so passes several levels through its shared memory.
template <Scalar T, SolveLayout Layout, int Most>
__global__ void __launch_bounds__(block_size, 3) narrow_levels_kernel(
    Substitution<T> solve, const GpuTask* tasks, Offset count, Scratch scratch) {
  using Unknowns = BlockUnknowns<Number<T>>;
  __shared__ alignas(Unknowns) std::byte memory[Most * sizeof(Unknowns)];
  auto* columns = reinterpret_cast<Unknowns*>(memory);
  if (threadIdx.x < Most * block_warps)
    init(columns[threadIdx.x / block_warps].solved + threadIdx.x % block_warps, warp_size);
  await_turn();
  const Offset first_task = block_in_order(scratch) * block_warps;
  const auto warp = static_cast<int>(threadIdx.x / warp_size);
  if (first_task + warp >= count) return;
  GpuTask task = tasks[first_task + warp];
  task.reach = std::max(task.reach, 2 * block_warps);  // The gate stays outside the block.
  Handover<Number<T>> handover{columns, tasks[first_task].pack.first};
  if (lane_index() < warp) handover.of_warp = tasks[first_task + lane_index()].pack.first;
  solve_pack<Layout, Most>(solve, task, handover);
}

template <Scalar T, SolveLayout Layout, int Most>
void run(const Gpu& gpu, const Substitution<T>& solve, std::span<const GpuTask> tasks) {
  const Offset count = std::ssize(tasks);
  const Offset per_level = count / solve.schedule.levels.count;
  constexpr Offset narrow =
      12;  // Up to about here the shared memory gains more than spreading does.
  if (per_level < narrow) {
    return launch<narrow_levels_kernel<T, Layout, Most>>(
        gpu, {ceil_div(count * warp_size, block_size)}, solve, tasks.data(), count, gpu.scratch());
  }
  // Enough warps for the levels ahead to load their rows in time. More only add polling, and the
  // more so the longer the rows are.
  const Offset rows_per_task = solve.schedule.triangle.A.rows / count;
  const Offset ahead = std::min<Offset>(4 + rows_per_task, 16) + (solve.count - 1);
  in_order(
      gpu, tasks, std::max<Offset>(per_level * ahead, 1024), WideLevels<T, Layout, Most>{solve});
}

}  // namespace

template <Scalar T>
void substitute(
    const Device& device, const Substitution<T>& substitution, std::span<const GpuTask> tasks) {
  const Gpu& gpu = Gpu::of(device);
  const Offset size = Offset{substitution.schedule.triangle.A.rows} * substitution.count;
  mark_pending(device, std::span(substitution.unknowns, size));
  constexpr SolveLayout csr = SolveLayout::csr;
  constexpr SolveLayout copied = SolveLayout::automatic;
  constexpr int most = substituted_together;
  const bool is_csr = substitution.layout == csr;
  (substitution.count == 1
          ? (is_csr ? run<T, csr, 1> : run<T, copied, 1>)
          : (is_csr ? run<T, csr, most> : run<T, copied, most>))(gpu, substitution, tasks);
}

SPARSA_INSTANTIATE(substitute);

}  // namespace sparsa::detail::cuda
