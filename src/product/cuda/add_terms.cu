// Chooses the way for each bin, and has those for short rows: some lanes, or one thread.
#include "product/cuda/add_terms.cuh"

namespace sparsa::detail::cuda {
namespace {

/// Steps whose loads are all started before the first is added.
constexpr int steps_ahead = 4;

template <class Item>
using PerStep = std::array<Item, steps_ahead>;

/// One step gives each lane a term of one row of B, so no two lanes have the same slot.
/// key_of(the term's number in the row, its entry of B) loads what slots_of(keys) needs.
template <int Lanes, class N, class KeyOf, class SlotsOf>
__device__ void add_in_order(const Group<Lanes>& group, const ProductRows& rows,
    const ProductValues<N>& values, Index row, N* sums, const KeyOf& key_of,
    const SlotsOf& slots_of) {
  int done = 0;
  for_each_batch(group, rows, row, [&](Range batch, Range my_terms) {
    const auto entries = static_cast<int>(batch.size());
    const N my_a = reused_if(group.lane < entries, values.a + batch.begin + group.lane);
    for (int entry = 0, i = group.lane; __any_sync(all_lanes, entry < entries);) {
      PerStep<Index> keys;
      PerStep<int> owner;
      PerStep<N> b;
#pragma unroll
      for (int step = 0; step < steps_ahead; ++step) {
        const int its_count = group.from_lane(static_cast<int>(my_terms.size()), entry);
        const int count = entry < entries ? its_count : 0;
        const Offset term = group.from_lane(my_terms.begin, entry) + i;
        owner[step] = entry;
        b[step] = reused_if(i < count, values.b + term);
        keys[step] = i < count ? key_of(done + i, term) : -1;
        i += Lanes;
        if (i - group.lane >= count) {
          done += count;
          i = group.lane;
          ++entry;
        }
      }
      const PerStep<Index> slots = slots_of(keys);
#pragma unroll
      for (int step = 0; step < steps_ahead; ++step) {
        const N a = group.from_lane(my_a, owner[step]);
        __syncwarp();
        if (keys[step] >= 0) sums[slots[step]] += a * b[step];
      }
    }
    return true;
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
  N* sums = dynamic_shared<N>() + group.in_block * bin.widest;
  for (int i = group.lane; i < length; i += Lanes) sums[i] = N{};
  const RowSlots slots = map.of(row, length);
  if (map.is_whole || __any_sync(all_lanes, slots.bytes == nullptr) == 0) {
    add_in_order(
        group, rows, values, row, sums, [&](int number, Offset) { return slots[number]; },
        [](PerStep<Index> mapped) { return mapped; });
  } else {
    Index* columns =
        reinterpret_cast<Index*>(dynamic_shared<N>() + blockDim.x / Lanes * bin.widest) +
        group.in_block * bin.widest;
    for (int i = group.lane; i < length; i += Lanes)
      columns[i] = rows.columns[rows.offsets[row] + i];
    __syncwarp();
    add_in_order(
        group, rows, values, row, sums,
        [&](int, Offset term) { return reused(rows.B.columns + term); },
        [&](PerStep<Index> wanted) { return positions_of(wanted, columns, length); });
  }
  __syncwarp();
  N* result = values.c + rows.offsets[row];
  for (int i = group.lane; i < length; i += Lanes) result[i] = sums[i];
}

/// The same for one thread, with the loads of several entries, and then of all their terms, at
/// once.
template <class N>
__device__ void add_alone(const ProductRows& rows, const ProductValues<N>& values, Index row,
    const std::uint8_t* slots, N* sums) {
  constexpr int entries = 4;
  constexpr int terms = sizeof(N) <= 8 ? 8 : 4;
  const Offset end = rows.A.offsets[row + 1];
  for (Offset batch = rows.A.offsets[row]; batch < end; batch += entries) {
    Range ranges[entries];
    N a[entries];
#pragma unroll
    for (int k = 0; k < entries; ++k) {
      ranges[k] = batch + k < end ? rows.terms(batch + k) : Range{};
      a[k] = reused_if(batch + k < end, values.a + batch + k);
    }
#pragma unroll
    for (int k = 0; k < entries; ++k) {
      const N* next = values.b + ranges[k].begin;
      for (int left = static_cast<int>(ranges[k].size()); left > 0; left -= terms, next += terms) {
        int slot[terms];
        N b[terms];
#pragma unroll
        for (int i = 0; i < terms; ++i) {
          slot[i] = reused_if(i < left, slots + i);
          b[i] = reused_if(i < left, next + i);
        }
#pragma unroll
        for (int i = 0; i < terms; ++i) {
          if (i < left) sums[slot[i]] += a[k] * b[i];
        }
        slots += std::min(left, +terms);
      }
    }
  }
}

constexpr int tiny_rows_threads = 64;

/// A thread takes a mapped row of at most 32 entries. Such rows spend their time waiting for a
/// chain of loads, which a warp then does once for 32 of them.
template <class N>
__global__ void __launch_bounds__(tiny_rows_threads)
    tiny_rows_kernel(ProductRows rows, Bin bin, SlotView map, ProductValues<N> values, int stride) {
  await_turn();
  const int lane = lane_index();
  N* of_warp = dynamic_shared<N>() + (static_cast<int>(threadIdx.x) - lane) * stride;
  for (int i = 0; i < stride; ++i) of_warp[i * warp_size + lane] = N{};
  const Index row = bin.row(rows, thread_index());
  const Index length = row < 0 ? 0 : rows.length(row);
  N* result = row < 0 ? nullptr : values.c + rows.offsets[row];
  __syncwarp();
  if (row >= 0) add_alone(rows, values, row, map.of(row, length).bytes, of_warp + lane * stride);
  __syncwarp();
#pragma unroll 4
  for (int other = 0; other < warp_size; ++other) {
    N* its_result = shuffle(result, other);
    if (lane < shuffle(length, other)) its_result[lane] = of_warp[other * stride + lane];
  }
}

}  // namespace

template <Scalar T>
void add_terms(const Device& device, const ProductRows& rows, const Bin& bin, const SlotView& map,
    const ProductValues<Number<T>>& values) {
  using N = Number<T>;
  const Gpu& gpu = Gpu::of(device);
  if (bin.longest > longest_short_row) return add_long_rows<T>(gpu, rows, bin, values);
  if (map.is_whole && bin.longest <= warp_size && mean_length(rows.B) <= 8 &&
      bin.members >= filling_threads / 2) {
    const int stride = bin.widest | 1;  // Odd, so that threads use different banks.
    const Grid grid{ceil_div(bin.candidates, tiny_rows_threads), tiny_rows_threads, 1,
        sizeof(N) * stride * tiny_rows_threads};
    return launch<tiny_rows_kernel<N>>(gpu, grid, rows, bin, map, values, stride);
  }
  const Offset bytes = bin.widest * (sizeof(N) + (map.is_whole ? 0 : sizeof(Index)));
  // Lanes to fill the GPU, to leave it room (on an H100, 256 bytes each beat 128 and 512), and for
  // B's rows.
  const Offset wanted =
      std::max({Offset{filling_threads / bin.members}, ceil_div(bytes, 256), mean_length(rows.B)});
  with_groups(bin, wanted, bytes, [&](auto lanes, Grid grid) {
    launch<short_rows_kernel<N, lanes()>>(gpu, grid, rows, bin, map, values);
  });
}

SPARSA_INSTANTIATE(add_terms);

}  // namespace sparsa::detail::cuda
