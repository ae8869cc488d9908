// Sums across a warp, a block and a grid, each in a fixed order.
#pragma once

#include <cstring>

#include "backend/cuda/launch.cuh"

namespace sparsa::detail::cuda {

inline constexpr unsigned all_lanes = ~0U;

/// Rebuilds a value from transform(word, position) on each of its 32-bit words.
template <class Value, class Transform>
__device__ Value by_words(Value value, const Transform& transform) {
  static_assert(sizeof(Value) % sizeof(int) == 0);
  // NOLINTBEGIN(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion): the
  // value may be an int or a pointer.
  constexpr int count = sizeof(Value) / sizeof(int);
  int words[count];
  memcpy(words, &value, sizeof(Value));
#pragma unroll
  for (int i = 0; i < count; ++i) words[i] = transform(words[i], i);
  memcpy(&value, words, sizeof(Value));
  // NOLINTEND(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion)
  return value;
}

/// From another lane, whose number is taken modulo the warp's size.
template <class Value>
__device__ Value shuffle(Value value, int lane) {
  return by_words(value, [=](int word, int) { return __shfl_sync(all_lanes, word, lane); });
}

template <class Value>
__device__ Value shuffle_down(Value value, int distance) {
  return by_words(
      value, [=](int word, int) { return __shfl_down_sync(all_lanes, word, distance); });
}

/// How many of a group of lanes hold at most `value`, given that what they hold ascends and that
/// the last holds more.
template <int Lanes>
__device__ int lanes_up_to(int value, int held) {
  int count = 0;
#pragma unroll
  for (int step = Lanes / 2; step > 0; step /= 2) {
    if (__shfl_sync(all_lanes, held, count + step - 1, Lanes) <= value) count += step;
  }
  return count;
}

/// The sum over a group's lanes up to this one, inclusive.
template <int Lanes>
__device__ int running_sum(int count) {
#pragma unroll
  for (int distance = 1; distance < Lanes; distance *= 2) {
    const int other = __shfl_up_sync(all_lanes, count, distance, Lanes);
    if (lane_index() % Lanes >= distance) count += other;
  }
  return count;
}

/// The sum over a warp in every lane, for sums whose order does not matter.
template <class Sum>
__device__ Sum warp_all(Sum sum) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    sum = sum +
          by_words(sum, [=](int word, int) { return __shfl_xor_sync(all_lanes, word, distance); });
  }
  return sum;
}

/// Numbers the blocks in the order that they start. A block may then wait for any with a lower
/// number, which is running or done however full the GPU is. Every thread must call this, once.
__device__ inline Offset block_in_order(const Scratch& scratch) {
  __shared__ unsigned number;
  if (threadIdx.x == 0) number = atomicInc(scratch.tickets, gridDim.x - 1);
  __syncthreads();
  return number;
}

/// Reads what another block wrote, past this multiprocessor's cache.
template <class Value>
__device__ Value load_shared_by_blocks(const Value* address) {
  return by_words(
      Value{}, [=](int, int i) { return __ldcg(reinterpret_cast<const int*>(address) + i); });
}

/// The result is in lane 0.
template <class Sum>
__device__ Sum warp_sum(Sum sum) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    sum = sum + shuffle_down(sum, distance);
  }
  return sum;
}

/// The result is in thread 0. Two calls need a barrier between them.
template <class Sum>
__device__ Sum block_sum(Sum sum) {
  __shared__ alignas(Sum) std::byte memory[warp_size * sizeof(Sum)];
  Sum* of_warp = reinterpret_cast<Sum*>(memory);
  sum = warp_sum(sum);
  if (lane_index() == 0) of_warp[threadIdx.x / warp_size] = sum;
  __syncthreads();
  if (threadIdx.x >= warp_size) return sum;
  return warp_sum(threadIdx.x < blockDim.x / warp_size ? of_warp[threadIdx.x] : Sum{});
}

/// Publishes this thread's writes, and says whether it is the last of `count` to do so. The last
/// one sees the others' writes, and leaves the ticket at zero.
__device__ inline bool arrives_last(unsigned* ticket, unsigned count) {
  unsigned before = 0;
  asm volatile("atom.release.gpu.global.inc.u32 %0, [%1], %2;"
      : "=r"(before)
      : "l"(ticket), "r"(count - 1)
      : "memory");
  if (before != count - 1) return false;
  asm volatile("fence.acq_rel.gpu;" ::: "memory");  // Only here, as it empties the L1 cache.
  return true;
}

/// Calls finish(total) in one thread for each layer of the grid. Whichever block arrives last adds
/// the blocks' sums, always in the same order. Every thread must call this, once.
template <class Sum, class Finish>
__device__ void grid_sum(Sum sum, const Scratch& scratch, const Finish& finish) {
  sum = block_sum(sum);
  if (gridDim.x > 1) {
    Sum* of_block = static_cast<Sum*>(scratch.partials) + blockIdx.y * gridDim.x;
    bool last = false;
    if (threadIdx.x == 0) {
      of_block[blockIdx.x] = sum;
      last = arrives_last(scratch.tickets + blockIdx.y, gridDim.x);
    }
    if (__syncthreads_or(last) == 0) return;
    sum = Sum{};
    for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x) {
      sum = sum + load_shared_by_blocks(of_block + block);
    }
    sum = block_sum(sum);
  }
  if (threadIdx.x == 0) finish(sum);
}

}  // namespace sparsa::detail::cuda
