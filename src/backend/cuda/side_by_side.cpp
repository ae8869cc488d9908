#include "backend/cuda/side_by_side.hpp"

#include <map>
#include <vector>

#include "backend/cuda/context.cuh"

namespace sparsa::detail::cuda {
namespace {

using SideStream = Owned<cudaStream_t, cudaStreamDestroy>;

/// This thread's streams on the current GPU, which take longer to make than most jobs run.
const std::vector<SideStream>& side_streams(int ordinal, int count) {
  thread_local std::map<int, std::vector<SideStream>> of_gpu;
  std::vector<SideStream>& streams = of_gpu[ordinal];
  while (std::ssize(streams) < count) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    streams.emplace_back(stream);
  }
  return streams;
}

}  // namespace

void side_by_side(const Device& device, int count, const std::function<void(int)>& job) {
  const Gpu& gpu = Gpu::of(device);
  if (count < 2 || gpu.deferring()) {
    for (int i = 0; i < count; ++i) job(i);
    return;
  }
  const Current current(gpu.ordinal());
  const auto& streams = side_streams(gpu.ordinal(), count - 1);
  const Mark start(gpu.stream());
  job(0);
  for (int i = 1; i < count; ++i) {
    Stream side = streams[i - 1].get();
    start.precedes(side);
    const Gpu::Diversion diversion(side);
    job(i);
    Mark(side).precedes(gpu.stream());
  }
}

}  // namespace sparsa::detail::cuda
