// Repeat-until as a CUDA graph: a WHILE node whose condition is set on the device.
#include <cstdlib>

#include "backend/cuda/launch.cuh"

namespace sparsa::detail::cuda {
namespace {

using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;

__device__ std::uint64_t nanoseconds() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// `deadline` is zero between launches of the graph.
__global__ void decide_kernel(cudaGraphConditionalHandle again, Strided<Phase> phases,
    Index columns, std::uint64_t* deadline) {
  await_turn();
  constexpr auto slice = loop_slice.count();
  const std::uint64_t now = nanoseconds();
  const std::uint64_t until = *deadline != 0 ? *deadline : now + slice;
  const bool go_on = now < until && any_running(phases, columns);
  *deadline = go_on ? until : 0;
  cudaGraphSetConditional(again, go_on ? 1 : 0);
}

/// Puts the work that `enqueue` queues into `graph`.
template <class Enqueue>
void record(cudaGraph_t graph, const Enqueue& enqueue) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  const Owned<cudaStream_t, cudaStreamDestroy> owner(stream);
  check(cudaStreamBeginCaptureToGraph(
            stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeRelaxed),
      "beginning to record a loop");
  try {
    const Gpu::Diversion diversion(stream);
    enqueue();
  } catch (...) {
    cudaStreamEndCapture(stream, &graph);
    throw;
  }
  check(cudaStreamEndCapture(stream, &graph), "recording a loop");
}

}  // namespace

Loop Gpu::make_loop(Repetition repetition) {
  // Inside a WHILE node, compute-sanitizer 2025.3 reports reads within an allocation as outside it.
  if (std::getenv("SPARSA_HOST_LOOPS") != nullptr) return repetition.step;
  const Current current(ordinal_);
  const std::shared_ptr<void> deadline(allocate(sizeof(std::uint64_t)),
      [this](void* memory) { release(memory, sizeof(std::uint64_t)); });
  zero(deadline.get(), sizeof(std::uint64_t));

  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), "creating a graph");
  const Graph owner(graph);
  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  check(cudaGraphConditionalHandleCreate(
            &loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault),
      "creating a loop's condition");
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop), "creating a loop");

  record(loop.conditional.phGraph_out[0], [&] {
    for (int step = 0; step < repetition.steps_per_test; ++step) repetition.step();
    launch<decide_kernel>(*this, {.blocks = 1, .threads = 1}, loop.conditional.handle,
        repetition.phases, repetition.columns, static_cast<std::uint64_t*>(deadline.get()));
  });

  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiate(&instance, graph), "instantiating a loop");
  return [this, deadline,
             executable = std::shared_ptr<CUgraphExec_st>(instance, cudaGraphExecDestroy)] {
    const Current launching(ordinal_);
    check(cudaGraphLaunch(executable.get(), stream()), "launching a loop");
  };
}

}  // namespace sparsa::detail::cuda
