// A triangular solve on the GPU, in one kernel: a warp for each pack of rows. All that a row needs
// is in registers before its unknowns are ready, so a level costs one trip to L2 and back, or much
// less where it follows another in the same block. See gpu_order.hpp.
#include "factor/cuda/handover.cuh"
#include "factor/cuda/in_order.cuh"
#include "factor/cuda/quad.cuh"

namespace sparsa::detail::cuda {
namespace {

/// With `Most` above 1, a warp solves its rows for one column after another, and the next level
/// starts on the first column meanwhile.
template <Scalar T, SolveLayout Layout, int Most>
struct WideLevels {
  using N = Number<T>;
  static constexpr int blocks = (sizeof(T) == 16 ? 5 : 8) - (Most > 1 ? 1 : 0);
  Substitution<T> all;

  __device__ void operator()(SolveTask task) const {
    const PackLane lane(task.pack);
    const Index number = all.schedule.rows[lane.row];
    const Index reach = task.get<SolveTask::Reach>();
    Quad<T, Layout> quad;
    Substitution<T> solve = all;
    solve.b = {&all.b[number]};
    solve.x = {&all.x[number]};
    // Several columns do not fit in L2, and the rows that poll these would wait for memory.
    for (int j = 0; Most > 1 && j < solve.count; ++j) prefetch(solve.column(j).unknowns + lane.row);
#pragma unroll 1
    for (int j = 0; j < (Most > 1 ? solve.count : 1); ++j) {
      const Substitution<T> one = solve.column(j);
      const N early = early_sum<Layout>(one, task, lane, reach);
      if (j == 0) quad = {one, task, lane};
      const auto equation = one.equation(lane.row, 0);
      const N sum = quad.added_to(early, one.unknowns, reach);
      const N unknown = equation.start -
                        equation.weight * lane.row_sum(sum, 1 << task.get<SolveTask::Halvings>());
      if (lane.rank == 0) one.store(lane.row, equation.result, unknown);
    }
  }
};

template <Scalar T>
constexpr int part_warps = sizeof(T) == 16 ? 24 : 32;

/// A warp polls memory only this many stages before its own. 2 were too few on an H200.
constexpr int stages_awake = 4;

/// Brings into L2 what a later task of the part will read, and returns one of that task's rows.
template <SolveLayout Layout, Scalar T>
__device__ Index look_ahead(
    const Substitution<T>& solve, SolveTask task, const PackLane& lane, SolveTask closing) {
  constexpr unsigned ahead = 1024;
  if (Layout != SolveLayout::csr) {
    const Offset quad = std::min(task.first_quad + lane_index() + ahead, closing.first_quad);
    prefetch(solve.columns + quad * entries_per_lane);
    prefetch(solve.values + quad * entries_per_lane);
  }
  const auto position = std::min<unsigned>(lane.row + ahead, closing.pack.first);
  if (solve.inverse_pivots != nullptr) prefetch(solve.inverse_pivots + position);
  return solve.schedule.rows[position];
}

/// A block solves one part for one column, and its warps take the tasks in turn.
template <Scalar T, SolveLayout Layout, int Most>
__global__ void __launch_bounds__(part_warps<T>* warp_size)
    parts_kernel(Substitution<T> all, const SolveTask* tasks, const Index* parts, Scratch scratch) {
  using N = Number<T>;
  __shared__ alignas(Handover<N>) std::byte memory[sizeof(Handover<N>)];
  auto& handover = *reinterpret_cast<Handover<N>*>(memory);
  handover.prepare();
  await_turn();
  const auto block = static_cast<int>(block_in_order(scratch));
  const int columns = Most > 1 ? all.count : 1;
  const Substitution<T> solve = all.column(block % columns);
  const Index begin = parts[block / columns];
  const Index last = parts[block / columns + 1] - 1;
  const SolveTask opening = tasks[begin];
  const SolveTask closing = tasks[last];
  constexpr int warps = part_warps<T>;
  static_assert(warps <= Handover<N>::most_warps);
  Index index = begin + static_cast<int>(threadIdx.x / warp_size);
  SolveTask next = tasks[std::min(index, last)];
  for (; index <= last; index += warps) {
    const SolveTask task = next;
    next = tasks[std::min(index + warps, last)];
    const PackLane lane(task.pack);
    const N early = early_sum<Layout>(solve, task, lane, 0);
    const Index number = solve.schedule.rows[lane.row];
    const Quad<T, Layout> quad(solve, task, lane);
    const Index soon = look_ahead<Layout>(solve, task, lane, closing);
    const Index near = std::max(opening.pack.first, task.pack.first - Handover<N>::depth);
    auto needed = quad.fetch(solve.unknowns, near);
    const auto equation = solve.equation(lane.row, number);
    const int stage = task.get<SolveTask::Stage>() - opening.get<SolveTask::Stage>();
    if (!needed.are_ready()) {
      handover.await(stage - stages_awake);
      needed.wait(nullptr);
    }
    handover.await(stage - 1);
#pragma unroll
    for (int k = 0; k < entries_per_lane; ++k) {
      if (quad.positions[k] >= near) needed.values[k] = handover[quad.positions[k]];
    }
    const N sum = lane.row_sum(quad.added_to(early, needed), 1 << task.get<SolveTask::Halvings>());
    const N unknown = equation.start - equation.weight * sum;
    if (lane.rank == 0) handover[lane.row] = unknown;
    handover.pass_on(stage, task.get<SolveTask::Arrivals>());
    if (lane.rank == 0) solve.store(lane.row, equation.result, unknown);
    if (solve.b.order == nullptr) prefetch(solve.b.items + soon);
  }
}

template <Scalar T, SolveLayout Layout, int Most>
void run(const Gpu& gpu, const Substitution<T>& solve, const GpuOrder& order) {
  const std::span<const SolveTask> tasks = order.tasks.span();
  if (order.parts.size() > 0) {
    const Grid grid{(order.parts.size() - 1) * solve.count, part_warps<T> * warp_size};
    return launch<parts_kernel<T, Layout, Most>>(
        gpu, grid, solve, tasks.data(), order.parts.data(), gpu.scratch());
  }
  const Offset count = std::ssize(tasks);
  if (count == 0) return;
  const Offset per_level = count / solve.schedule.levels.count;
  // Enough warps for the levels ahead to load their rows in time. More only add polling, and the
  // more so the longer the rows are.
  const Offset rows_per_task = solve.schedule.triangle.A.rows / count;
  const Offset ahead = std::min<Offset>(4 + rows_per_task, 16) + (solve.count - 1);
  in_order(
      gpu, tasks, std::max<Offset>(per_level * ahead, 1024), WideLevels<T, Layout, Most>{solve});
}

}  // namespace

template <Scalar T>
void substitute(const Device& device, const Substitution<T>& substitution, const GpuOrder& order) {
  const Gpu& gpu = Gpu::of(device);
  const Offset size = Offset{substitution.schedule.triangle.A.rows} * substitution.count;
  mark_pending(device, std::span(substitution.unknowns, size));
  constexpr SolveLayout csr = SolveLayout::csr;
  constexpr SolveLayout copied = SolveLayout::automatic;
  constexpr int most = substituted_together;
  const bool is_csr = substitution.layout == csr;
  (substitution.count == 1
          ? (is_csr ? run<T, csr, 1> : run<T, copied, 1>)
          : (is_csr ? run<T, csr, most> : run<T, copied, most>))(gpu, substitution, order);
}

SPARSA_INSTANTIATE(substitute);

}  // namespace sparsa::detail::cuda
