// A group of lanes takes a row, and its terms in turn, whichever row of B each is in.
#include "product/cuda/find_columns.cuh"

namespace sparsa::detail::cuda {
namespace {

constexpr Index vacant = -1;

/// body(the term's number in the row, its column or `vacant`), by all lanes together, until
/// it returns false. Returns the number of terms.
template <int Lanes, class Body>
__device__ int for_each_term(
    const Group<Lanes>& group, const ProductRows& rows, Index row, const Body& body) {
  constexpr int ahead = 2;
  int done = 0;
  for_each_batch(group, rows, row, [&](Range /*entries*/, Range mine) {
    const int through = running_sum<Lanes>(static_cast<int>(mine.size()));
    const int total = group.from_lane(through, Lanes - 1);
    const Index* origin = rows.B.columns + (mine.end - through);
    for (int first = 0; __any_sync(all_lanes, first < total); first += ahead * Lanes) {
      Index column[ahead];
#pragma unroll
      for (int k = 0; k < ahead; ++k) {
        const int term = first + k * Lanes + group.lane;
        const Index* columns = group.from_lane(origin, lanes_up_to<Lanes>(term, through));
        column[k] = term < total ? __ldg(columns + term) : vacant;
      }
#pragma unroll
      for (int k = 0; k < ahead; ++k) {
        if (!body(done + first + k * Lanes + group.lane, column[k])) return false;
      }
    }
    done += total;
    return true;
  });
  return done;
}

/// Open addressing, in a table that is never full.
class ColumnSet {
 public:
  struct Found {
    unsigned at;
    bool is_new;
  };

  [[nodiscard]] SPARSA_SHARED static int size_for(Index most) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(most + most / 4 + 1, 8))));
  }

  template <int Lanes>
  __device__ ColumnSet(const Group<Lanes>& group, Index* table, Index most)
      : table_(table), mask_(size_for(most) - 1), shift_(std::countl_zero(mask_)) {
    for (int i = group.lane; i <= mask_ / 4; i += Lanes)
      reinterpret_cast<int4*>(table)[i] = {vacant, vacant, vacant, vacant};
    __syncwarp();
  }

  __device__ Found insert(Index column) const {
    constexpr unsigned golden_ratio = 0x9e3779b1;
    if (column == vacant) return {};
    for (unsigned at = column * golden_ratio >> shift_;; at = (at + 1) & mask_) {
      const Index found = atomicCAS(table_ + at, vacant, column);
      if (found == vacant || found == column) return {at, found == vacant};
    }
  }

 private:
  Index* table_;
  unsigned mask_;
  int shift_;
};

/// A row with more than `most` entries is left as it was. Only whole warps may meet one.
template <int Lanes>
__global__ void count_kernel(ProductRows rows, Bin bin, Index most) {
  await_turn();
  const Group<Lanes> group;
  const Index row = bin.row(rows, group.in_grid);
  if (row < 0) return;
  const ColumnSet set(group, dynamic_shared<Index>() + group.in_block * ColumnSet::size_for(most),
      std::min(rows.length(row), most));
  int count = 0;
  for_each_term(group, rows, row, [&](int, Index column) {
    count += __popc(group.where(set.insert(column).is_new));
    return Lanes < warp_size || count <= most;
  });
  if (group.lane == 0 && count <= most) rows.set_counted(row, count);
}

/// Columns that are sorted by comparing all pairs.
constexpr int run = 32;

/// How many of a run's ascending columns are below one.
__device__ int rank_in(const Index* sorted, Index column) {
  int rank = 0;
#pragma unroll
  for (int step = run / 2; step > 0; step /= 2) {
    if (sorted[rank + step - 1] < column) rank += step;
  }
  return rank + (sorted[rank] < column ? 1 : 0);
}

/// Writes a row's distinct columns in order, and replaces each in `found` by its position: the sum
/// of its ranks in the runs. `found` is padded to a multiple of four, and `runs` has room for whole
/// runs.
template <int Lanes>
__device__ void sort_columns(
    const Group<Lanes>& group, Index* found, int length, Index* runs, Index* sorted) {
  for (int i = group.lane; i < length; i += Lanes) {
    const Index column = found[i];
    const int first = i - i % run;
    int rank = first;
    for (int other = first; other < std::min(first + run, length); other += 4) {
      const int4 four = *reinterpret_cast<const int4*>(found + other);
      rank += (four.x < column) + (four.y < column) + (four.z < column) + (four.w < column);
    }
    runs[rank] = column;
  }
  for (int i = length + group.lane; i < (length + run - 1) / run * run; i += Lanes)
    runs[i] = std::numeric_limits<Index>::max();
  __syncwarp();
  for (int i = group.lane; i < length; i += Lanes) {
    const Index column = found[i];
    int rank = 0;
#pragma unroll 4
    for (int first = 0; first < length; first += run) rank += rank_in(runs + first, column);
    sorted[rank] = column;
    found[i] = rank;
  }
  __syncwarp();
}

/// A group's words of shared memory.
struct ListLayout {
  int table;
  int found;

  [[nodiscard]] SPARSA_SHARED int words() const { return table + table / 2 + found; }
};

/// A column's place is its turn among those found. The map has places until they are sorted.
template <int Lanes>
__global__ void list_kernel(
    ProductRows rows, Bin bin, Index* columns, SlotView map, ListLayout layout) {
  await_turn();
  const Group<Lanes> group;
  const Index row = bin.row(rows, group.in_grid);
  if (row < 0) return;
  Index* table = dynamic_shared<Index>() + group.in_block * layout.words();
  Index* found = table + layout.table;
  auto* places = reinterpret_cast<std::uint16_t*>(found + layout.found);
  const Index length = rows.length(row);
  const RowSlots slots = map.of(row, length);
  if (group.lane < 3 && length + group.lane < layout.found)
    found[length + group.lane] = std::numeric_limits<Index>::max();
  const ColumnSet set(group, table, length);

  int count = 0;
  const int terms = for_each_term(group, rows, row, [&](int number, Index column) {
    const auto [at, is_new] = set.insert(column);
    const unsigned newcomers = group.where(is_new);
    if (is_new) found[places[at] = count + __popc(newcomers & ((1U << group.lane) - 1))] = column;
    count += __popc(newcomers);
    __syncwarp();
    if (column != vacant && slots.bytes != nullptr) slots.set(number, places[at]);
    return true;
  });
  __syncwarp();
  sort_columns(group, found, length, table, columns + rows.offsets[row]);
  if (slots.bytes == nullptr) return;
  constexpr int batch = 4;
  for (int first = group.lane; first < terms; first += batch * Lanes) {
    Index place[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k)
      place[k] = first + k * Lanes < terms ? slots[first + k * Lanes] : -1;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (place[k] >= 0) slots.set(first + k * Lanes, found[place[k]]);
    }
  }
}

}  // namespace

void count_if_short(const Gpu& gpu, const ProductRows& rows, const Bin& bin) {
  // On an H200's Galerkin products, 4 times A's rows beat 2 and 8 times.
  const int table = ColumnSet::size_for(std::clamp<Offset>(4 * mean_length(rows.A), 256, 1024));
  const Grid grid = grid_of_groups(bin, warp_size, table * Offset{sizeof(Index)});
  launch<count_kernel<warp_size>>(gpu, grid, rows, bin, table / 4 * 3);
}

void find_by_hash(
    const Gpu& gpu, const ProductRows& rows, const Bin& bin, Index* columns, const SlotView& map) {
  const ListLayout layout{
      std::max(ColumnSet::size_for(bin.widest), +run), (bin.widest + 3) / 4 * 4};
  const Offset bytes = (columns == nullptr ? layout.table : layout.words()) * Offset{sizeof(Index)};
  // Lanes to fill the GPU, to leave it room (on an H100, 128 bytes each beat 256), and for A's
  // rows.
  const Offset wanted = std::max(
      {Offset{filling_threads / bin.candidates}, ceil_div(bytes, 128), mean_length(rows.A) / 4});
  with_groups(bin, wanted, bytes, [&](auto lanes, Grid grid) {
    if (columns == nullptr) return launch<count_kernel<lanes()>>(gpu, grid, rows, bin, bin.widest);
    launch<list_kernel<lanes()>>(gpu, grid, rows, bin, columns, map, layout);
  });
}

}  // namespace sparsa::detail::cuda
