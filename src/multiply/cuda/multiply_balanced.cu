// Balanced CSR on the GPU: a warp for each pack of rows or piece of a row.
#include "backend/cuda/loads.cuh"
#include "backend/cuda/pack_lane.cuh"
#include "multiply/kernels.hpp"

namespace sparsa::detail::cuda {
namespace {

static_assert(most_row_pieces <= Scratch::ticket_count &&
              most_row_pieces * sizeof(Complex<double>) <= Scratch::partial_bytes);

/// Reads x in global memory.
template <class N>
struct Direct {
  const Index* columns;
  const N* x;

  __device__ N operator[](Index column) const { return reused(x + column); }
};

/// Reads the hot items of x in shared memory.
template <class N>
struct Cached {
  const Index* columns;
  const N* x;
  const N* hot;

  __device__ N operator[](Index code) const { return *(code < 0 ? hot + ~code : x + code); }
};

/// One lane's share of `length` entries: every `lanes`-th from its `rank` on.
template <class N, class Source>
__device__ N sum_share(
    const CsrView<N>& A, const Source& x, Offset begin, int length, int rank, int lanes) {
  constexpr int batch = entries_per_lane;
  const Index* columns = x.columns + begin;
  const N* values = A.values + begin;
  N sum{};
#pragma unroll 1
  for (int first = rank; first < length; first += batch * lanes) {
    Index column[batch];
    N a[batch];
    N u[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const int i = first + k * lanes;
      column[k] = streamed_if(i < length, columns + i);
      a[k] = streamed_if(i < length, values + i);
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) u[k] = x[column[k]];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (first + k * lanes < length) sum += a[k] * u[k];
    }
  }
  return sum;
}

/// Returns this lane's term of the dot product.
template <Scalar T, class Source>
__device__ Wide<T> multiply_pack(const CsrView<Number<T>>& A, const Source& x,
    const BalancedView& schedule, RowPack pack, const Operands<T>& operands) {
  const PackLane lane(pack);
  const Index row = schedule.row(lane.row);
  const Offset begin = reused(A.offsets + row);
  const auto length = static_cast<int>(reused(A.offsets + row + 1) - begin);

  const Number<T> sum = lane.row_sum(sum_share(A, x, begin, length, lane.rank, lane.lanes));
  if (lane.rank > 0) return {};
  const Number<T> result = operands.store(row, sum);
  return operands.dot != nullptr ? dot_term(operands.w[row], result) : Wide<T>{};
}

/// Whichever of a row's warps finishes last adds the pieces' sums, always in the same order.
template <Scalar T, class Source>
__device__ void multiply_piece(const CsrView<Number<T>>& A, const Source& x, const RowPiece* pieces,
    Offset index, const Operands<T>& operands, const Scratch& scratch) {
  const RowPiece piece = pieces[index];
  auto* sums = static_cast<Number<T>*>(scratch.partials);
  const int lane = lane_index();
  Number<T> sum = warp_sum(
      sum_share(A, x, piece.begin, static_cast<int>(piece.end - piece.begin), lane, warp_size));
  bool last = false;
  if (lane == 0) {
    sums[index] = sum;
    last = arrives_last(scratch.tickets + piece.first, piece.count);
  }
  __syncwarp();
  if (__any_sync(all_lanes, last) == 0) return;
  sum = {};

#pragma unroll 4
  for (int k = lane; k < piece.count; k += warp_size)
    sum += load_shared_by_blocks(sums + piece.first + k);
  sum = warp_sum(sum);
  if (lane == 0) operands.store(piece.row, sum);
}

/// Pieces come first, as they take longest. Returns this lane's term of the dot product.
template <Scalar T, class Source>
__device__ Wide<T> multiply_task(const CsrView<Number<T>>& A, const Source& x,
    const BalancedView& schedule, Offset task, const Operands<T>& operands,
    const Scratch& scratch) {
  if (task >= schedule.piece_count) {
    return multiply_pack(A, x, schedule, schedule.packs[task - schedule.piece_count], operands);
  }
  multiply_piece(A, x, schedule.pieces, task, operands, scratch);
  return {};
}

template <Scalar T>
__global__ void __launch_bounds__(block_size) balanced_kernel(
    CsrView<Number<T>> A, BalancedView schedule, Operands<T> operands, Scratch scratch) {
  // Blocks that start early are placed unevenly, which matters where their costs differ.
  await_turn(schedule.piece_count > 0 ? NextKernel::starts_late : NextKernel::starts_early);
  const Direct<Number<T>> x{A.columns, operands.x};
  Wide<T> dot{};
  const Offset tasks = schedule.piece_count + schedule.pack_count;
  for (Offset task = thread_index() / warp_size; task < tasks; task += thread_count() / warp_size) {
    dot += multiply_task(A, x, schedule, task, operands, scratch);
  }
  if (operands.dot != nullptr)
    grid_sum(dot, scratch, [&](Wide<T> total) { *operands.dot = total; });
}

constexpr int hot_block_size = 1024;

/// A block fills its shared memory once and stays. Its warps take the block's tasks as they come
/// free.
template <Scalar T>
__global__ void __launch_bounds__(hot_block_size, 1)
    hot_kernel(CsrView<Number<T>> A, BalancedView schedule, Operands<T> operands, Scratch scratch) {
  await_turn();
  extern __shared__ __align__(16) std::byte memory[];
  __shared__ int taken;
  auto* hot = reinterpret_cast<Number<T>*>(memory);
  if (threadIdx.x == 0) taken = 0;
#pragma unroll 4
  for (int i = threadIdx.x; i < schedule.hot.count; i += hot_block_size) {
    hot[i] = reused(operands.x + reused(schedule.hot.columns + i));
  }
  __syncthreads();
  const Cached<Number<T>> x{schedule.hot.codes, operands.x, hot};
  while (true) {
    const Offset turn = __shfl_sync(all_lanes, lane_index() == 0 ? atomicAdd(&taken, 1) : 0, 0);
    const Offset task = turn * gridDim.x + blockIdx.x;
    if (task >= schedule.piece_count + schedule.pack_count) return;
    multiply_task(A, x, schedule, task, operands, scratch);
  }
}

}  // namespace

template <Scalar T>
void multiply_balanced(const Device& device, const CsrView<Number<T>>& A,
    const BalancedView& schedule, const Operands<T>& operands) {
  const Gpu& gpu = Gpu::of(device);
  if (schedule.hot.count > 0) {
    const Grid grid{.blocks = gpu.multiprocessors(),
        .threads = hot_block_size,
        .shared_bytes = schedule.hot.count * sizeof(T)};
    return launch<hot_kernel<T>>(gpu, grid, A, schedule, operands, gpu.scratch());
  }
  constexpr auto kernel = balanced_kernel<T>;
  const Offset threads = (schedule.piece_count + schedule.pack_count) * warp_size;
  // Pieces vary in cost, and the hardware deals out blocks better than a fixed stride does.
  const Grid grid = schedule.piece_count > 0 ? Grid{ceil_div(threads, block_size)}
                                             : resident_grid<kernel>(gpu, threads);
  launch<kernel>(gpu, grid, A, schedule, operands, gpu.scratch());
}

SPARSA_INSTANTIATE(multiply_balanced);

}  // namespace sparsa::detail::cuda
