// Runs tasks that wait for earlier ones.
#pragma once

#include "backend/cuda/launch.cuh"

namespace sparsa::detail::cuda {

inline constexpr int in_order_threads = 128;

/// Consecutive tasks go to different multiprocessors, so that no load unit has to poll for a whole
/// level. The launch is cooperative: all blocks run at once, so every wait ends, however full the
/// GPU.
template <class Job, class Task>
__global__ void __launch_bounds__(in_order_threads, Job::blocks)
    in_order_kernel(Job job, const Task* tasks, Offset count) {
  await_turn();
  const Offset warps = thread_count() / warp_size;
  Offset index = threadIdx.x / warp_size * gridDim.x + blockIdx.x;
  Task next = tasks[std::min(index, count - 1)];
  for (; index < count; index += warps) {
    const Task task = next;
    next = tasks[std::min(index + warps, count - 1)];
    job(task);
    __syncwarp();
  }
}

/// job(task) in a warp for each task, with at most `warps` of them under way.
template <class Job, class Task>
void in_order(const Gpu& gpu, std::span<const Task> tasks, Offset warps, const Job& job) {
  if (tasks.empty()) return;
  constexpr auto kernel = in_order_kernel<Job, Task>;
  Grid grid =
      resident_grid<kernel>(gpu, std::min(warps, std::ssize(tasks)) * warp_size, in_order_threads);
  grid.all_at_once = true;
  launch<kernel>(gpu, grid, job, tasks.data(), std::ssize(tasks));
}

}  // namespace sparsa::detail::cuda
