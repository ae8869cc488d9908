// Chooses the way for each bin, and has that for long rows: a bitmap over a window of columns.
#include "product/cuda/find_columns.cuh"

namespace sparsa::detail::cuda {
namespace {

/// Counting goes by a bound, which is often several times the length, and needs no sort.
constexpr Index longest_hashed_bound = 2048;

/// Up to here a block with a bitmap counts a long row sooner than a warp with a hash table.
constexpr Index columns_of_a_small_bitmap = 1 << 16;

__device__ Index next_window(const ProductRows& rows, Index row, Offset from, Offset width) {
  __shared__ Index least;
  if (threadIdx.x == 0) least = rows.B.cols;
  __syncthreads();
  const Index mine =
      rows.next_window(row, from, width, {static_cast<int>(threadIdx.x), block_size});
  if (mine < rows.B.cols) atomicMin(&least, mine);
  __syncthreads();
  return least;
}

/// Sets a bit for each of a row's columns in a window. The first block of a cluster gets them all.
__device__ void mark_columns(const ProductRows& rows, Index row, Range window, unsigned* bitmap) {
  const auto words = static_cast<int>(window.size() / 32);
  for (int word = static_cast<int>(threadIdx.x); word < words; word += block_size) bitmap[word] = 0;
  deal_terms(rows, row, window, [&](const Hand& hand) {
    unsigned bit[Hand::size];
    for (int k = 0; k < Hand::size; ++k)
      bit[k] = reused_if(hand.owner[k] >= 0, rows.B.columns + hand.b[k]) - window.begin;
    for (int k = 0; k < Hand::size; ++k) {
      if (hand.owner[k] >= 0) atomicOr(bitmap + bit[k] / 32, 1U << bit[k] % 32);
    }
  });
  if (cluster_size() == 1) return;
  sync_cluster();
  for (int word = static_cast<int>(threadIdx.x); word < words && cluster_rank() == 0;
      word += block_size) {
    unsigned bits = 0;
    for (int rank = 0; rank < cluster_size(); ++rank) bits |= in_block(bitmap[word], rank);
    bitmap[word] = bits;
  }
  sync_cluster();
}

/// Where the set bit is that has `before` others below it.
__device__ int nth_bit(unsigned bits, int before) {
  int position = 0;
#pragma unroll
  for (int step = 16; step > 0; step /= 2) {
    if (__popc(bits << (32 - position - step)) <= before) position += step;
  }
  return position;
}

/// A warp lists the bits of a word in each lane, with neighbouring lanes writing neighbouring
/// columns. Returns their number.
__device__ int list_bits(unsigned bits, Offset first_column, Index* columns) {
  if (__any_sync(all_lanes, bits != 0) == 0) return 0;
  const int through = running_sum<warp_size>(__popc(bits));
  const int total = shuffle(through, warp_size - 1);
  for (int i = lane_index(); i - lane_index() < total; i += warp_size) {
    const int lane = lanes_up_to<warp_size>(i, through);
    const int bit = nth_bit(shuffle(bits, lane), i - shuffle(through - __popc(bits), lane));
    if (i < total) columns[i] = static_cast<Index>(first_column + 32 * lane + bit);
  }
  return total;
}

/// Each warp counts and lists a run of the words.
__global__ void __launch_bounds__(block_size)
    bitmap_kernel(ProductRows rows, Bin bin, Index* columns, int words_each) {
  await_turn();
  const Index row = bin.row(rows, blockIdx.x);
  if (row < 0) return;
  auto* bitmap = dynamic_shared<unsigned>();
  const int first_word = (static_cast<int>(threadIdx.x) - lane_index()) * words_each;
  const unsigned* mine = bitmap + first_word + lane_index();
  const Offset width = Offset{32} * words_each * block_size;
  Offset length = 0;
  for (Offset from = 0; from < rows.B.cols;) {
    const Index low = next_window(rows, row, from, width);
    if (low == rows.B.cols) break;
    from = low + width;
    mark_columns(rows, row, {low, from}, bitmap);
    if (cluster_rank() > 0) continue;

    int count = 0;
    for (int i = 0; i < words_each; ++i) count += __popc(mine[i * warp_size]);
    const Prefix prefix = block_prefix(count);
    if (columns != nullptr) {
      Index* next = columns + rows.offsets[row] + length + shuffle(prefix.before, 0);
      for (int i = 0; i < words_each; ++i)
        next +=
            list_bits(mine[i * warp_size], low + Offset{32} * (first_word + i * warp_size), next);
    }
    length += prefix.total;
  }
  if (columns != nullptr) return;
  sync_cluster();  // All have found their row by now.
  if (threadIdx.x == 0 && cluster_rank() == 0) rows.set_counted(row, length);
}

void find_by_bitmap(const Gpu& gpu, const ProductRows& rows, const Bin& bin, Index* columns) {
  constexpr Offset most_words = 8192;
  const auto words_each =
      static_cast<int>(ceil_div(std::min(ceil_div(rows.B.cols, 32), most_words), block_size));
  Grid grid = blocks_for(bin, 1, sizeof(unsigned) * words_each * block_size);
  if (bin.members > 2 * gpu.multiprocessors()) grid.cluster = 1;  // The GPU is busy without.
  launch<bitmap_kernel>(gpu, grid, rows, bin, columns, words_each);
}

/// On a mesh, rows of many terms are mostly short. A warp for each needs enough of them to fill the
/// GPU. On an H200 it beat a block at 3,600 terms a row, and lost at 18,000.
bool is_worth_a_guess(const ProductRows& rows, const Bin& bin) {
  return bin.longest > longest_short_row && bin.longest != crowded &&
         bin.members >= filling_threads / warp_size &&
         mean_length(rows.A) * mean_length(rows.B) <= 16384;
}

}  // namespace

void find_columns(const Device& device, const ProductRows& rows, const Bin& bin, Index* columns,
    const SlotView& map) {
  const Gpu& gpu = Gpu::of(device);
  if (columns == nullptr && is_worth_a_guess(rows, bin)) count_if_short(gpu, rows, bin);
  const bool counts_by_hash = columns == nullptr && rows.B.cols > columns_of_a_small_bitmap;
  if (bin.longest <= (counts_by_hash ? longest_hashed_bound : longest_short_row))
    return find_by_hash(gpu, rows, bin, columns, map);
  find_by_bitmap(gpu, rows, bin, columns);
}

}  // namespace sparsa::detail::cuda
