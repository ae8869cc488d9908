// The vocabulary that algorithms are written in. Each pattern runs a SPARSA_KERNEL on a device, and
// only `reduce` waits for it. Sums (see sums.hpp) are added in an order that depends on the sizes
// and the kind of device alone, so they have the same bits on every run.
#pragma once

#include <limits>
#include <type_traits>

#include "backend/cpu/patterns.hpp"
#include "backend/kernel.hpp"
#include "backend/segments.hpp"
#include "backend/sums.hpp"
#include "sparsa/device.hpp"

#ifdef __CUDACC__
#include "backend/cuda/patterns.cuh"
/// Returns `call` if `device` is a GPU.
#define SPARSA_ON_GPU(device, ...) \
  if ((device).is_cuda()) return __VA_ARGS__
#else
#define SPARSA_ON_GPU(device, ...) static_cast<void>(device)
#endif

namespace sparsa::detail {

/// The zero of what a kernel returns. Patterns pass it as a value, because nvcc cannot launch a
/// kernel whose template arguments it reached through an alias that names a host lambda.
template <class Sum, class Lambda, class... Parameters>
Sum zero_of(Sum (Lambda::*)(Parameters...) const) {
  return {};
}

template <class OnCpu, class OnGpu>
auto zero_of(const Kernel<OnCpu, OnGpu>& /*map*/) {
  return zero_of(&OnCpu::operator());
}

/// body(i) for each i below `count`. `weight` is about how many memory accesses one call makes.
template <class Body>
void for_each(const Device& device, Offset count, const Body& body, Offset weight = 1) {
  SPARSA_ON_GPU(device, cuda::for_each(device, count, body.gpu, weight));
  cpu::for_each(count, body.cpu, weight);
}

/// The sum of map(i) over i below `count`, brought to the host.
template <class Map>
[[nodiscard]] auto reduce(const Device& device, Offset count, const Map& map) {
  SPARSA_ON_GPU(device, cuda::reduce(device, count, zero_of(map), map.gpu));
  return cpu::reduce<decltype(zero_of(map))>(count, map.cpu);
}

/// body(segment, item) for each item of each segment, in shares of equal size.
template <class Body>
void for_each_item(const Device& device, Segments segments, const Body& body) {
  SPARSA_ON_GPU(device, cuda::for_each_item(device, segments, body.gpu));
  cpu::for_each_item(segments, body.cpu);
}

/// store(segment, sum) for each segment, with the sum of map(segment, item) over its items. One
/// of more than `longest` items counts as empty.
template <class Map, class Store>
void reduce_segments(const Device& device, Segments segments, const Map& map, const Store& store,
    Offset longest = std::numeric_limits<Offset>::max()) {
  SPARSA_ON_GPU(
      device, cuda::reduce_segments(device, segments, longest, zero_of(map), map.gpu, store.gpu));
  cpu::reduce_segments<decltype(zero_of(map))>(segments, longest, map.cpu, store.cpu);
}

/// body(i) for each i below `count`, for straight-line bodies that touch only item i of their
/// arrays. The CPU runs them in vector registers.
template <class Body>
void sweep(const Device& device, Offset count, const Body& body) {
  SPARSA_ON_GPU(device, cuda::for_each(device, count, body.gpu));
  cpu::sweep(count, body.cpu);
}

}  // namespace sparsa::detail
