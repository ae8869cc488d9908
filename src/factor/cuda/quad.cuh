// The terms of a row's sum that one lane of a triangular solve takes.
#pragma once

#include "backend/cuda/loads.cuh"
#include "backend/cuda/pack_lane.cuh"
#include "backend/sums.hpp"
#include "factor/cuda/waiting.cuh"
#include "factor/substitution.hpp"

namespace sparsa::detail::cuda {

/// Few wide loads, where a loop over items would take one each.
template <class Item>
__device__ std::array<Item, entries_per_lane> load_quad(const Item* items, Offset quad) {
  constexpr int count = sizeof(Item) * entries_per_lane / sizeof(int4);
  std::array<int4, count> words;
  for (int i = 0; i < count; ++i)
    words[i] = reused(reinterpret_cast<const int4*>(items) + quad * count + i);
  return std::bit_cast<std::array<Item, entries_per_lane>>(words);
}

template <Scalar T, SolveLayout Layout>
struct Quad {
  using N = Number<T>;
  using Unknowns = Awaited<N, entries_per_lane>;

  Quad() = default;

  /// This lane's or, in an oversized row of `own` quads, the one that is `back` before that.
  __device__ Quad(const Substitution<T>& solve, SolveTask task, const PackLane& lane,
      Index back = 0, Index own = 0) {
    positions.fill(-1);
    if (lane_index() >= task.get<SolveTask::Quads>() ||
        (back > 0 && own - warp_size + lane.rank < back))
      return;
    if constexpr (Layout == SolveLayout::csr) {
      const auto row = solve.template row<Layout>(lane.row);
      const Index in_batch = std::min(quads_for(row.length), +warp_size);
      const Index first = row.length - (in_batch - lane.rank + back) * entries_per_lane;
#pragma unroll
      for (int k = 0; k < entries_per_lane; ++k) {
        if (first + k < 0) continue;
        positions[k] = solve.positions[reused(row.columns + Offset{first + k} * row.step)];
        coefficients[k] = reused(row.values + Offset{first + k} * row.step);
      }
    } else {
      const std::uint32_t quad = task.first_quad + lane_index() - back;
      positions = load_quad(solve.columns, quad);
      coefficients = load_quad(solve.values, quad);
    }
  }

  /// Those before position `end`, as far as they are ready.
  __device__ Unknowns fetch(const N* unknowns, Index end) const {
    Unknowns needed;
#pragma unroll
    for (int k = 0; k < entries_per_lane; ++k) {
      const auto position = static_cast<unsigned>(positions[k]);
      needed.expect(k, position < static_cast<unsigned>(end), unknowns + position);
    }
    return needed;
  }

  [[nodiscard]] __device__ N added_to(N sum, const Unknowns& needed) const {
#pragma unroll
    for (int k = 0; k < entries_per_lane; ++k) sum += coefficients[k] * needed.values[k];
    return sum;
  }

  /// Waits for all unknowns in memory, asleep until the one `reach` before the latest is ready.
  __device__ N added_to(N sum, const N* unknowns, Index reach) const {
    Unknowns needed = fetch(unknowns, std::numeric_limits<Index>::max());
    Index latest = 0;
    for (const Index position : positions) latest = std::max(latest, position);
    latest = warp_all(Largest<Index>{latest}).value;
    needed.wait(reach > 0 && latest >= reach ? unknowns + (latest - reach) : nullptr);
    return added_to(sum, needed);
  }

  std::array<Index, entries_per_lane> positions;  ///< -1 for padding.
  std::array<N, entries_per_lane> coefficients{};
};

/// This lane's part of what an oversized row has before its last 32 quads.
template <SolveLayout Layout, Scalar T>
__device__ Number<T> early_sum(
    const Substitution<T>& solve, SolveTask task, const PackLane& lane, Index reach) {
  Number<T> sum{};
  if (task.get<SolveTask::Oversized>() == 0) [[likely]]
    return sum;
  const Index own = quads_for(solve.template row<Layout>(lane.row).length);
#pragma unroll 1
  for (Index back = (own - 1) / warp_size * warp_size; back > 0; back -= warp_size)
    sum = Quad<T, Layout>(solve, task, lane, back, own).added_to(sum, solve.unknowns, reach);
  return sum;
}

}  // namespace sparsa::detail::cuda
