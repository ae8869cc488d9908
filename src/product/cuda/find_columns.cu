// Chooses the way for each bin, and has that for long rows: a bitmap over a window of columns.
#include "product/cuda/find_columns.cuh"

namespace sparsa::detail::cuda {
namespace {

/// Counting goes by a bound, which is often several times the length, and needs no sort.
constexpr Index longest_hashed_bound = 2048;

/// Up to here a block with a bitmap counts a long row sooner than a warp with a hash table.
constexpr Index columns_of_a_small_bitmap = 1 << 16;

template <int Threads>
__device__ Index next_window(const ProductRows& rows, Index row, Offset from, Offset width) {
  __shared__ Index least;
  if (threadIdx.x == 0) least = rows.B.cols;
  __syncthreads();
  const Index mine = rows.next_window(row, from, width, {static_cast<int>(threadIdx.x), Threads});
  if (mine < rows.B.cols) atomicMin(&least, mine);
  __syncthreads();
  return least;
}

template <int Threads>
__global__ void __launch_bounds__(Threads)
    bitmap_kernel(ProductRows rows, Bin bin, Index* columns, int words_each) {
  await_turn();
  const Index row = bin.row(rows, blockIdx.x);
  if (row < 0) return;
  unsigned* bitmap = dynamic_shared<unsigned>();
  const int first_word = static_cast<int>(threadIdx.x) * words_each;
  const Offset width = Offset{32} * words_each * Threads;
  Offset length = 0;
  for (Offset from = 0; from < rows.B.cols;) {
    const Index low = next_window<Threads>(rows, row, from, width);
    if (low == rows.B.cols) break;
    from = low + width;
    for (int i = 0; i < words_each; ++i) bitmap[first_word + i] = 0;
    deal_terms<Threads>(rows, row, {low, from}, [&](Term term) {
      if (!term.exists) return;
      const unsigned bit = rows.B.columns[term.b] - low;
      atomicOr(bitmap + bit / 32, 1U << bit % 32);
    });

    int count = 0;
    for (int i = 0; i < words_each; ++i) count += __popc(bitmap[first_word + i]);
    const Prefix prefix = block_prefix<Threads>(count);
    if (columns != nullptr) {
      Index* next = columns + rows.offsets[row] + length + prefix.before;
      for (int word = first_word; word < first_word + words_each; ++word) {
        for (unsigned bits = bitmap[word]; bits != 0; bits &= bits - 1) {
          *next++ = low + (32 * word + __ffs(static_cast<int>(bits)) - 1);
        }
      }
    }
    length += prefix.total;
  }
  if (columns == nullptr && threadIdx.x == 0) rows.lengths[row] = length;
}

template <int Threads>
void find_by_bitmap(const Gpu& gpu, const ProductRows& rows, const Bin& bin, Index* columns) {
  // An odd number of words each, so that threads read different banks.
  constexpr Offset most_words = 8192;
  const auto words_each =
      static_cast<int>(ceil_div(std::min(ceil_div(rows.B.cols, 32), most_words), Threads) | 1);
  launch<bitmap_kernel<Threads>>(gpu,
      {bin.candidates, Threads, 1, sizeof(unsigned) * words_each * Threads}, rows, bin, columns,
      words_each);
}

}  // namespace

void find_columns(const Device& device, const ProductRows& rows, const Bin& bin, Index* columns,
    const SlotView& map) {
  const Gpu& gpu = Gpu::of(device);
  const bool counts_by_hash = columns == nullptr && rows.B.cols > columns_of_a_small_bitmap;
  if (bin.longest <= (counts_by_hash ? longest_hashed_bound : longest_short_row))
    return find_by_hash(gpu, rows, bin, columns, map);
  (bin.longest == crowded ? find_by_bitmap<crowded_block_size> : find_by_bitmap<block_size>)(gpu,
      rows, bin, columns);
}

}  // namespace sparsa::detail::cuda
