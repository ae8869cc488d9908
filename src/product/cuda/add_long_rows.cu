// The GPU's numeric phase for rows that take a block, or a cluster of them.
#include "product/cuda/add_terms.cuh"

namespace sparsa::detail::cuda {
namespace {

/// Entries of a long row that a block sums at a time.
template <class N>
constexpr Index longest_piece = sizeof(N) <= 8 ? 4096 : 2048;

/// In a piece this short, each warp has sums of its own.
constexpr Index longest_copied_piece = block_size;

/// A piece of a row in shared memory.
template <class N>
struct Piece {
  Index length;
  Index* columns;
  N* sums;  ///< `copies()` sets of them.

  [[nodiscard]] __device__ int copies() const {
    return length <= longest_copied_piece ? block_warps : 1;
  }
};

/// Leaves the sum of the lanes that have the same slot in the lowest of them, and the others no
/// slot.
template <class N>
__device__ void merge_rivals(Index& slot, N& term) {
  const unsigned same = __match_any_sync(all_lanes, slot);
  if (__ffs(static_cast<int>(same)) - 1 != lane_index()) slot = -1;
  for (unsigned rivals = slot < 0 ? 0 : same & (same - 1); __any_sync(all_lanes, rivals != 0);
      rivals &= rivals - 1) {
    const N other = shuffle(term, __ffs(static_cast<int>(rivals)) - 1);
    if (rivals != 0) term += other;
  }
}

/// The terms of one entry of A have different slots, so entries take turns. Where there are many,
/// warps do, unless each has its own sums.
template <class N>
__device__ void add_hand(const ProductRows& rows, const ProductValues<N>& values, const Hand& hand,
    const Piece<N>& piece) {
  std::array<Index, Hand::size> wanted;
  N term[Hand::size];
  for (int k = 0; k < Hand::size; ++k) {
    const bool exists = hand.owner[k] >= 0;
    wanted[k] = reused_if(exists, rows.B.columns + hand.b[k]);
    term[k] = reused_if(exists, values.a + hand.first_entry + hand.owner[k]) *
              reused_if(exists, values.b + hand.b[k]);
  }
  auto slot = positions_of(wanted, piece.columns, piece.length);
  if (hand.entries <= 2 * block_warps) {
    for (int turn = 0; turn < hand.entries; ++turn) {
      if (turn > 0) __syncthreads();
      for (int k = 0; k < Hand::size; ++k) {
        if (hand.owner[k] == turn) piece.sums[slot[k]] += term[k];
      }
    }
    return;
  }
  for (int k = 0; k < Hand::size; ++k) {
    if (hand.owner[k] < 0) slot[k] = -1;
    merge_rivals(slot[k], term[k]);
  }
  const auto warp = static_cast<int>(threadIdx.x / warp_size);
  const bool shares = piece.copies() == 1;
  N* sums = piece.sums + (shares ? 0 : warp * piece.length);
  for (int turn = 0; turn < (shares ? block_warps : 1); ++turn) {
    if (turn > 0) __syncthreads();
    for (int k = 0; k < Hand::size && (turn == warp || !shares); ++k) {
      if (slot[k] >= 0) sums[slot[k]] += term[k];
      __syncwarp();
    }
  }
}

/// A row is cut into pieces of equal length, and each layer of blocks takes every so many. A block
/// has `room` for sums.
template <class N>
__global__ void __launch_bounds__(block_size, fitting_blocks(block_size, 4))
    long_rows_kernel(ProductRows rows, Bin bin, ProductValues<N> values, Index room) {
  await_turn();
  const Index row = bin.row(rows, blockIdx.x);
  if (row < 0) return;
  N* sums = dynamic_shared<N>();
  const int thread = static_cast<int>(threadIdx.x);
  const Range whole{rows.offsets[row], rows.offsets[row + 1]};
  const Index each = (rows.length(row) - 1) / ((rows.length(row) - 1) / longest_piece<N> + 1) + 1;
  for (Offset first = whole.begin + Offset{blockIdx.y} * each; first < whole.end;
      first += Offset{gridDim.y} * each) {
    const int length = static_cast<int>(std::min(Offset{each}, whole.end - first));
    const Piece<N> piece{length, reinterpret_cast<Index*>(sums + room), sums};
    const Range window{first == whole.begin ? 0 : rows.columns[first],
        first + length == whole.end ? rows.B.cols : rows.columns[first + length]};
#pragma unroll 4
    for (int i = thread; i < length; i += block_size)
      piece.columns[i] = streamed(rows.columns + first + i);
    for (int i = thread; i < length * piece.copies(); i += block_size) sums[i] = N{};
    deal_terms(rows, row, window, [&](const Hand& hand) { add_hand(rows, values, hand, piece); });
    for (int copy = 1; copy < piece.copies() && thread < length; ++copy)
      sums[thread] += sums[copy * length + thread];
    sync_cluster();
    for (int i = cluster_rank() * block_size + thread; i < length;
        i += cluster_size() * block_size) {
      N sum{};
      for (int rank = 0; rank < cluster_size(); ++rank) sum += in_block(sums[i], rank);
      values.c[first + i] = sum;
    }
    sync_cluster();
  }
}

}  // namespace

template <Scalar T>
void add_long_rows(const Gpu& gpu, const ProductRows& rows, const Bin& bin,
    const ProductValues<Number<T>>& values) {
  using N = Number<T>;
  // Many blocks of a layer find no piece, so their number is bounded.
  constexpr Offset most_blocks = 1 << 18;
  constexpr Offset most_layers = 1 << 12;
  const Index longest = std::min(bin.widest, +longest_piece<N>);
  const Index room = std::max(longest, std::min(longest, +longest_copied_piece) * block_warps);
  const Offset layers =
      std::min({ceil_div(bin.widest, longest), ceil_div(most_blocks, bin.candidates), most_layers});
  launch<long_rows_kernel<N>>(gpu,
      blocks_for(bin, layers, room * sizeof(N) + longest * sizeof(Index)), rows, bin, values, room);
}

SPARSA_INSTANTIATE(add_long_rows);

}  // namespace sparsa::detail::cuda
