// The GPU's numeric phase. Sums are kept in shared memory and added in an order that the patterns
// of A and B alone decide.
#include "product/cuda/walks.cuh"
#include "product/teams.hpp"

namespace sparsa::detail::cuda {
namespace {

/// Steps whose loads are all started before the first is added.
constexpr int steps_ahead = 4;

/// One step gives each lane a term of one row of B, so no two lanes have the same slot.
/// slot_of(the term's number in the row, its entry of B) finds the slot.
template <int Lanes, class N, class SlotOf>
__device__ void add_in_order(const Group<Lanes>& group, const ProductRows& rows,
    const ProductValues<N>& values, Index row, N* sums, const SlotOf& slot_of) {
  int done = 0;
  for_each_batch(group, rows, row, [&](Range batch, Range my_terms) {
    const auto entries = static_cast<int>(batch.size());
    const N my_a = group.lane < entries ? values.a[batch.begin + group.lane] : N{};
    for (int entry = 0, i = group.lane; __any_sync(all_lanes, entry < entries);) {
      int slot[steps_ahead];
      N a[steps_ahead];
      N b[steps_ahead];
#pragma unroll
      for (int step = 0; step < steps_ahead; ++step) {
        const int its_count = group.from_lane(static_cast<int>(my_terms.size()), entry);
        const int count = entry < entries ? its_count : 0;
        const Offset term = group.from_lane(my_terms.begin, entry) + i;
        a[step] = group.from_lane(my_a, entry);
        b[step] = i < count ? values.b[term] : N{};
        slot[step] = i < count ? slot_of(done + i, term) : -1;
        i += Lanes;
        if (i - group.lane >= count) {
          done += count;
          i = group.lane;
          ++entry;
        }
      }
#pragma unroll
      for (int step = 0; step < steps_ahead; ++step) {
        __syncwarp();
        if (slot[step] >= 0) sums[slot[step]] += a[step] * b[step];
      }
    }
  });
}

/// A group takes a row. Without a whole map, it also has room for the row's columns.
template <class N, int Lanes>
__global__ void short_rows_kernel(
    ProductRows rows, Bin bin, SlotView map, ProductValues<N> values) {
  await_turn();
  const Group<Lanes> group;
  const Index row = bin.row(rows, group.in_grid);
  if (row < 0) return;
  const Index length = rows.length(row);
  N* sums = dynamic_shared<N>() + group.in_block * bin.longest;
  for (int i = group.lane; i < length; i += Lanes) sums[i] = N{};
  const RowSlots slots = map.of(row, length);
  if (map.is_whole || __any_sync(all_lanes, slots.bytes == nullptr) == 0) {
    add_in_order(group, rows, values, row, sums, [&](int number, Offset) { return slots[number]; });
  } else {
    Index* columns =
        reinterpret_cast<Index*>(dynamic_shared<N>() + blockDim.x / Lanes * bin.longest) +
        group.in_block * bin.longest;
    for (int i = group.lane; i < length; i += Lanes)
      columns[i] = rows.columns[rows.offsets[row] + i];
    __syncwarp();
    add_in_order(group, rows, values, row, sums,
        [&](int, Offset term) { return position_of(rows.B.columns[term], columns, length); });
  }
  __syncwarp();
  N* result = values.c + rows.offsets[row];
  for (int i = group.lane; i < length; i += Lanes) result[i] = sums[i];
}

/// Entries of a long row that a block sums at a time.
template <class N, int Threads>
constexpr int piece = (sizeof(N) <= 8 ? 512 : 256) * block_size / Threads;

/// Lanes with the same slot add one after another, from the lowest. A negative slot adds nothing.
template <class N>
__device__ void add_by_turns(N* sums, int slot, N term) {
  const unsigned rivals = __match_any_sync(all_lanes, slot) & ((1U << lane_index()) - 1);
  for (int wait = slot < 0 ? -1 : __popc(rivals); __any_sync(all_lanes, wait >= 0); --wait) {
    if (wait == 0) sums[slot] += term;
    __syncwarp();
  }
}

/// A layer of blocks takes every so many pieces of each row. Each warp has sums of its own.
template <class N, int Threads>
__global__ void __launch_bounds__(Threads)
    long_rows_kernel(ProductRows rows, Bin bin, ProductValues<N> values) {
  await_turn();
  constexpr int most = piece<N, Threads>;
  __shared__ Index columns[most];
  __shared__ N sums[Threads / warp_size][most];
  const Index row = bin.row(rows, blockIdx.x);
  if (row < 0) return;
  const int thread = static_cast<int>(threadIdx.x);
  const Offset end = rows.offsets[row + 1];
  for (Offset first = rows.offsets[row] + Offset{blockIdx.y} * most; first < end;
      first += Offset{gridDim.y} * most) {
    const int length = static_cast<int>(std::min(Offset{most}, end - first));
    for (int i = thread; i < length; i += Threads) {
      columns[i] = rows.columns[first + i];
      for (auto& of_warp : sums) of_warp[i] = N{};
    }
    const Range window{rows.columns[first], rows.columns[first + length - 1] + 1};
    deal_terms<Threads>(rows, row, window, [&](Term term) {
      add_by_turns(sums[thread / warp_size],
          term.exists ? position_of(rows.B.columns[term.b], columns, length) : -1,
          term.exists ? values.a[term.a] * values.b[term.b] : N{});
    });
    for (int i = thread; i < length; i += Threads) {
      N sum{};
      for (const auto& of_warp : sums) sum += of_warp[i];
      values.c[first + i] = sum;
    }
  }
}

template <int Threads, class N>
void add_long_rows(
    const Gpu& gpu, const ProductRows& rows, const Bin& bin, ProductValues<N> values) {
  // Many blocks of a layer find no piece, so their number is bounded.
  constexpr Offset most_blocks = (Offset{1} << 26) / Threads;
  constexpr Offset most_layers = 1 << 12;
  const Offset layers = std::min({ceil_div(std::min(bin.longest, rows.B.cols), piece<N, Threads>),
      ceil_div(most_blocks, bin.candidates), most_layers});
  launch<long_rows_kernel<N, Threads>>(gpu, {bin.candidates, Threads, layers}, rows, bin, values);
}

}  // namespace

template <Scalar T>
void add_terms(const Device& device, const ProductRows& rows, const Bin& bin, const SlotView& map,
    const ProductValues<Number<T>>& values) {
  using N = Number<T>;
  const Gpu& gpu = Gpu::of(device);
  if (bin.longest == crowded) return add_long_rows<crowded_block_size>(gpu, rows, bin, values);
  if (bin.longest > longest_short_row) return add_long_rows<block_size>(gpu, rows, bin, values);
  const Offset bytes = bin.longest * (sizeof(N) + (map.is_whole ? 0 : sizeof(Index)));
  // Lanes for a row of B, and room for many threads: on an H100, 256 bytes a lane beat 128 and 512.
  with_groups(
      bin, std::max(mean_length(rows.B), ceil_div(bytes, 256)), bytes, [&](auto lanes, Grid grid) {
        launch<short_rows_kernel<N, lanes()>>(gpu, grid, rows, bin, map, values);
      });
}

SPARSA_INSTANTIATE(add_terms);

}  // namespace sparsa::detail::cuda
