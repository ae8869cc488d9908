// Balanced CSR times a dense block, in one kernel: a warp for each group of columns and each
// pack of rows or piece of a row.
#include <bit>

#include "backend/cuda/pack_lane.cuh"
#include "backend/sums.hpp"
#include "multiply/blocks.hpp"
#include "multiply/column_groups.hpp"

namespace sparsa::detail::cuda {
namespace {

static_assert(piece_columns == warp_size);

template <class N, class Group>
__device__ void add_share(const CsrView<N>& A, Offset first, Offset end, int lanes, Group& group) {
  for (; first < end; first += entries_per_lane * lanes) {
    Index column[entries_per_lane];
    N a[entries_per_lane];
#pragma unroll
    for (int k = 0; k < entries_per_lane; ++k) {
      column[k] = first + k * lanes < end ? A.columns[first + k * lanes] : -1;
      a[k] = first + k * lanes < end ? A.values[first + k * lanes] : N{};
    }
#pragma unroll
    for (int k = 0; k < entries_per_lane; ++k) {
      if (column[k] >= 0) group.add(a[k], column[k]);
    }
  }
}

/// The lanes share out the columns, and those left over the pieces.
template <Scalar T>
__device__ void add_pieces(RowPiece piece, const Number<T>* sums, const BlockOperands<T>& block) {
  const int width = static_cast<int>(std::bit_ceil(static_cast<unsigned>(block.columns)));
  const int column = lane_index() % width;
  Number<T> sum{};
#pragma unroll 8
  for (int k = lane_index() / width; k < piece.count && column < block.columns;
      k += warp_size / width)
    sum += load_shared_by_blocks(sums + Offset{piece.first + k} * piece_columns + column);
  for (int distance = warp_size / 2; distance >= width; distance /= 2)
    sum += shuffle_down(sum, distance);
  if (lane_index() < block.columns) block.first.store(block.z.at(piece.row, column), sum);
}

/// Whichever of a cut row's warps finishes last adds the pieces' sums, always in the same order.
template <Scalar T, class Group>
__global__ void __launch_bounds__(block_size) packs_kernel(CsrView<Number<T>> A,
    BalancedView schedule, BlockOperands<T> block, Number<T>* sums, Scratch scratch) {
  await_turn(NextKernel::starts_late);
  const int groups = (block.columns + Group::width - 1) / Group::width;
  const Offset task = thread_index() / warp_size / groups;
  const auto first = static_cast<Index>(thread_index() / warp_size - task * groups) * Group::width;
  if (task >= schedule.piece_count + schedule.pack_count) return;
  Group group(block, first);
  if (task >= schedule.piece_count) {
    const PackLane lane(schedule.packs[task - schedule.piece_count]);
    const Index row = schedule.row(lane.row);
    add_share(A, A.offsets[row] + lane.rank, A.offsets[row + 1], lane.lanes, group);
    const int busy = warp_all(Largest<int>{lane.lanes}).value;
    for (Number<T>& sum : group.sums) sum = lane.row_sum(sum, busy);
    if (lane.rank == 0) group.store(block, row, first);
    return;
  }
  const RowPiece piece = schedule.pieces[task];
  add_share(A, piece.begin + lane_index(), piece.end, warp_size, group);
  for (Number<T>& sum : group.sums) sum = warp_sum(sum);
  bool last = false;
  if (lane_index() == 0) {
    for (int j = 0; j < Group::width; ++j) sums[task * piece_columns + first + j] = group.sums[j];
    last = arrives_last(scratch.tickets + piece.first, piece.count * groups);
  }
  __syncwarp();
  if (__any_sync(all_lanes, last) != 0) add_pieces(piece, sums, block);
}

template <class Group, Scalar T>
void run(const CsrView<Number<T>>& A, const BalancedView& schedule,
    const Buffer<Number<T>>& piece_sums, const BlockOperands<T>& block) {
  const Gpu& gpu = Gpu::of(piece_sums.device());
  const Offset warps =
      (schedule.piece_count + schedule.pack_count) * ceil_div(block.columns, Group::width);
  launch<packs_kernel<T, Group>>(
      gpu, {ceil_div(warps, block_warps)}, A, schedule, block, piece_sums.data(), gpu.scratch());
}

}  // namespace

template <Scalar T>
void multiply_packs(const CsrView<Number<T>>& A, const BalancedView& schedule,
    const Buffer<Number<T>>& piece_sums, const BlockOperands<T>& block) {
  using Adjacent = AdjacentColumns<T, 32>;
  for (Offset first = 0; first < block.columns; first += piece_columns) {
    const BlockOperands<T> part = block.part(
        first, static_cast<Index>(std::min<Offset>(piece_columns, block.columns - first)));
    const bool is_adjacent = has_adjacent_columns(part) && part.columns % Adjacent::width == 0;
    (is_adjacent ? run<Adjacent, T> : run<StridedColumns<T>, T>)(A, schedule, piece_sums, part);
  }
}

SPARSA_INSTANTIATE(multiply_packs);

}  // namespace sparsa::detail::cuda
