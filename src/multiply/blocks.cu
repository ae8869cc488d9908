// A worker takes one row of A and a few columns of the block, whose sums stay in registers.
#include "multiply/blocks.hpp"

#include <bit>

#include "backend/patterns.hpp"
#include "multiply/column_groups.hpp"

#ifdef __CUDA_ARCH__
/// A GPU needs the loads of several entries under way at once.
#define SPARSA_IN_BATCHES _Pragma("unroll 4")
#else
#define SPARSA_IN_BATCHES
#endif

namespace sparsa::detail {
namespace {

template <class N, class Group>
SPARSA_SHARED void add_entries(
    const CsrView<N>& A, Offset begin, Offset end, Group& group, int step = 1) {
  SPARSA_IN_BATCHES
  for (Offset entry = begin; entry < end; entry += step)
    group.add(A.values[entry], A.columns[entry]);
}

/// On a GPU, `lanes` neighbouring threads take the entries in turn. Says whether this one has the
/// sums.
template <class N, class Group>
SPARSA_SHARED bool add_together(
    const CsrView<N>& A, Offset begin, Offset end, Group& group, [[maybe_unused]] int lanes) {
#ifdef __CUDA_ARCH__
  const int lane = cuda::lane_index() & (lanes - 1);
  add_entries(A, begin + lane, end, group, lanes);
  const unsigned team = cuda::all_lanes >> (cuda::warp_size - lanes) << (cuda::lane_index() - lane);
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    for (N& sum : group.sums)
      sum +=
          cuda::by_words(sum, [=](int word, int) { return __shfl_xor_sync(team, word, distance); });
  }
  return lane == 0;
#else
  add_entries(A, begin, end, group);
  return true;
#endif
}

// Each kind of rows adds its i-th to a group of columns, and returns the row to store it in, or -1.

template <class N>
struct SlicedRows {
  CsrView<N> A;
  SliceView<N> slices;
  unsigned height;
  static constexpr cpu::Dealing dealing = cpu::Dealing::runs;
  static constexpr int lane_bits = 0;

  template <class Group>
  SPARSA_SHARED Offset add(Index row, Group& group) const {
    SPARSA_IN_BATCHES
    for (Index d = 0; d < slices.diagonal_count; ++d) {
      const Diagonal diagonal = slices.diagonals[d];
      const unsigned column = static_cast<unsigned>(row) + diagonal.distance;
      const bool inside = column < static_cast<unsigned>(A.cols);
      const N a = signed_as(diagonal, slices.diagonal_values[diagonal.position + row]);
      group.add(inside ? a : N{}, inside ? column : 0);
    }
    if (slices.columns.first_group != nullptr) add_slots(row, group);

    N total{};
    for (const N sum : group.sums) total += sum;
    if (!is_nan(total)) return row;
    // As in sum_without_padding.
    for (N& sum : group.sums) sum = {};
    if (A.length(row) <= slices.row_limit)
      add_entries(A, A.offsets[row], A.offsets[row + 1], group);
    return row;
  }

  template <class Group>
  SPARSA_SHARED void add_slots(unsigned row, Group& group) const {
    const SliceColumns& index = slices.columns;
    const unsigned lane = row & (height - 1);
    const Offset shared = index.first_group[row / height];
    const Index* bases = index.bases + shared;
    const std::uint16_t* low = index.low + shared * height + lane;
    const N* values = slices.slot_values + shared * index.block * height + lane;
    const unsigned length = index.row_slots[row];
    constexpr int batch = 4;
    unsigned next = 0;
    int step = 0;
    for (unsigned first = 0; first < length; first += batch) {
      Index base[batch];
      Index column[batch];
      N a[batch];
      for (int k = 0; k < batch; ++k) {
        const bool is_filled = first + k < length;
        base[k] = is_filled ? bases[next] : 0;
        column[k] = is_filled ? low[next * height] + step : 0;
        a[k] = is_filled ? values[(first + k) * height] : N{};
        const bool ends_block = ++step == index.block;
        next += ends_block ? 1 : 0;
        step = ends_block ? 0 : step;
      }
      for (int k = 0; k < batch; ++k)
        column[k] += base[k] >= 0 ? base[k] : index.high[Offset{~base[k]} * height + lane] << 16;
      for (int k = 0; k < batch; ++k) group.add(a[k], column[k]);
    }
  }
};

/// The scheduled rows that are not cut; or with `pieces`, those.
template <class N>
struct CsrRows {
  CsrView<N> A;
  BalancedView schedule;
  Offset piece_length;
  cpu::Dealing dealing;
  bool finishes_all = false;  ///< The longer rows too, with a sum of zero.
  const RowPiece* pieces = nullptr;
  int lane_bits = 0;  ///< Of the number of GPU threads that share a row's group.

  template <class Group>
  SPARSA_SHARED Offset add(Index i, Group& group) const {
    const Index row = pieces != nullptr ? i : schedule.row(i);
    const Offset begin = pieces != nullptr ? pieces[i].begin : A.offsets[row];
    const Offset end = pieces != nullptr ? pieces[i].end : A.offsets[row + 1];
    if (end - begin > piece_length) return finishes_all ? row : -1;
    return add_together(A, begin, end, group, 1 << lane_bits) ? row : -1;
  }
};

template <class Group, class Rows, Scalar T>
SPARSA_SHARED void multiply_row(
    const Rows& rows, const BlockOperands<T>& block, Index i, Index first) {
  Group group(block, first);
  const Offset row = rows.add(i, group);
  if (row >= 0) group.store(block, row, first);
}

/// Neighbouring threads take what is neighbouring in memory: the groups of one row, or for a
/// column-major block, a warp's rows and then their next group.
template <class Group, class Rows, Scalar T>
void multiply_on_gpu(const Device& device, Rows rows, Index count, BlockOperands<T> block) {
  if (block.columns == 0) return;
  const int row_bits = block.x.row == 1 ? 5 - rows.lane_bits : 0;
  const int group_bits = std::bit_width<std::uint64_t>(ceil_div(block.columns, Group::width) - 1);
  const Offset workers = ceil_div(count, 1 << row_bits) << (row_bits + group_bits);
  const auto work = SPARSA_KERNEL((Offset thread), {
    const Offset worker = thread >> rows.lane_bits;
    const Offset rest = worker >> row_bits;
    const Offset i = (rest >> group_bits << row_bits) + (worker - (rest << row_bits));
    const Offset first = (rest & ((Offset{1} << group_bits) - 1)) * Group::width;
    if (i < count && first < block.columns)
      multiply_row<Group>(rows, block, static_cast<Index>(i), static_cast<Index>(first));
  });
  for_each(device, workers << rows.lane_bits, work, Group::width);
}

template <class Group, class Rows, Scalar T>
SPARSA_VECTORISED void multiply_range(
    const Rows rows, const BlockOperands<T> block, Index begin, Index end) {
  for (Index i = begin; i < end; ++i) {
    for (Offset first = 0; first < block.columns; first += Group::width)
      multiply_row<Group>(rows, block, i, static_cast<Index>(first));
  }
}

template <class Group, class Rows, Scalar T>
void multiply_on_cpu(const Rows& rows, Index count, const BlockOperands<T>& block) {
  constexpr Offset chunk = 128;
  // The caches hold the neighbourhood of a row in only a few columns that lie apart.
  const Offset width = block.x.row == 1 ? Group::width : block.columns;
  for (Offset first = 0; first < block.columns; first += width) {
    const auto part = block.part(first, static_cast<Index>(std::min(width, block.columns - first)));
    cpu::for_each_chunk(
        count, chunk, rows.A.nnz * width,
        [&](Offset /*chunk*/, Offset begin, Offset end) {
          multiply_range<Group>(rows, part, static_cast<Index>(begin), static_cast<Index>(end));
        },
        rows.dealing);
  }
}

/// A GPU takes a sector's worth of adjacent columns at a time, and the CPU up to eight registers'.
template <class Rows, Scalar T>
void multiply_rows(const Device& device, const Rows& rows, Index count, BlockOperands<T> block) {
  const auto take = [&](Index columns) {
    const BlockOperands<T> taken = block.part(0, columns);
    block = block.part(columns, block.columns - columns);
    return taken;
  };
  const auto whole = [&](int bytes) {
    return take(block.columns - block.columns % (bytes / sizeof(T)));
  };
  const bool is_adjacent = has_adjacent_columns(block);
  if (device.is_cuda()) {
    if (is_adjacent) multiply_on_gpu<AdjacentColumns<T, 32>>(device, rows, count, whole(32));
    return multiply_on_gpu<StridedColumns<T>>(device, rows, count, block);
  }
  if constexpr (std::same_as<Rows, CsrRows<Number<T>>>) {
    if (is_adjacent) {
      multiply_on_cpu<AdjacentColumns<T, 256>>(rows, count, whole(256));
      multiply_on_cpu<AdjacentColumns<T, 64>>(rows, count, whole(64));
      multiply_on_cpu<AdjacentColumns<T, 32>>(rows, count, whole(32));
    }
  }
  multiply_on_cpu<StridedColumns<T>>(rows, count, block);
}

/// Packs balance the lanes, and take one launch. But each group of columns then reads x by itself,
/// which on an H200 costs more beyond these numbers of terms.
template <class N>
bool suits_packs(const CsrView<N>& A, const BalancedRows& rows, Index columns) {
  const Offset terms = A.nnz * columns;
  return rows.pieces.size() > 0 ? columns <= 8 || terms <= 4'000'000 : terms <= 1'500'000;
}

/// Up to 8 lanes share a row while the GPU has threads to spare. Long and uneven rows gain from a
/// few in any case: on an H100, 4 halve the time of a power-law matrix.
template <class N>
int lane_bits_for(const CsrView<N>& A, const BalancedRows& rows, Index columns) {
  constexpr int bits_of_a_full_gpu = 18;
  const int bits = std::bit_width<std::uint64_t>(rows.count * ceil_div(columns, 4));
  const bool is_uneven = rows.pieces.size() > 0 && A.nnz >= Offset{8} * A.rows;
  const int of_uneven = columns > 16 ? 1 : 2;
  return std::clamp(bits_of_a_full_gpu - bits, is_uneven ? of_uneven : 0, 3);
}

template <Scalar T>
void add_pieces(const Buffer<RowPiece>& cut, const Number<T>* sums, BlockOperands<T> block) {
  const RowPiece* pieces = cut.data();
  for_each(cut.device(), cut.size() * piece_columns, SPARSA_KERNEL((Offset i), {
    const RowPiece piece = pieces[i / piece_columns];
    if (piece.first != i / piece_columns || i % piece_columns >= block.columns) return;
    Number<T> sum{};
    for (Offset k = 0; k < piece.count; ++k) sum += sums[i + k * piece_columns];
    block.first.store(block.z.at(piece.row, i % piece_columns), sum);
  }));
}

}  // namespace

template <Scalar T>
void multiply_block(const Device& device, const CsrView<Number<T>>& A,
    const SliceView<Number<T>>& slices, const BlockOperands<T>& block) {
  // Whole columns let the CPU put consecutive rows in a vector register instead.
  if (!device.is_cuda() && block.has_whole_columns()) return cpu::multiply_slices(A, slices, block);
  // With a row of x in a register, decoding the slices costs it more than their bytes save.
  if (!device.is_cuda() && block.x.column == 1 && block.z.column == 1) {
    return multiply_rows(device,
        CsrRows<Number<T>>{A, {}, slices.row_limit, cpu::Dealing::runs, true}, A.rows, block);
  }
  // A GPU that the block does not fill waits for a row's chain of loads, which lanes can share.
  if (constexpr Offset few_workers = 1 << 14;
      device.is_cuda() && A.rows * ceil_div(block.columns, 4) <= few_workers) {
    return multiply_rows(device,
        CsrRows<Number<T>>{A, {}, slices.row_limit, cpu::Dealing::runs, true, nullptr, 3}, A.rows,
        block);
  }
  const unsigned height = device.is_cuda() ? gpu_slice_height : cpu_slice_height;
  multiply_rows(device, SlicedRows<Number<T>>{A, slices, height}, A.rows, block);
}

template <Scalar T>
void multiply_block(const CsrView<Number<T>>& A, const BalancedRows& rows,
    const Buffer<Number<T>>& piece_sums, const BlockOperands<T>& block) {
  const Device& device = piece_sums.device();
  if (suits_packs(A, rows, block.columns)) {
    SPARSA_ON_GPU(device, cuda::multiply_packs(A, rows.view(), piece_sums, block));
  }
  CsrRows<Number<T>> source{A, rows.view(), rows.piece_length,
      rows.pieces.size() > 0 ? cpu::Dealing::turns : cpu::Dealing::runs};
  source.lane_bits = lane_bits_for(A, rows, block.columns);
  multiply_rows(device, source, rows.count, block);
  if (rows.pieces.size() == 0) return;
  source.lane_bits = 5;  // A warp for each piece.
  source.pieces = rows.pieces.data();
  for (Offset first = 0; first < block.columns; first += piece_columns) {
    const BlockOperands<T> part = block.part(
        first, static_cast<Index>(std::min<Offset>(piece_columns, block.columns - first)));
    multiply_rows(device, source, static_cast<Index>(rows.pieces.size()),
        BlockOperands<T>{
            {part.first.x, piece_sums.data()}, part.columns, part.x, {piece_columns, 1}});
    add_pieces(rows.pieces, piece_sums.data(), part);
  }
}

#define SPARSA_INSTANTIATE_BLOCKS(T)                                           \
  template void multiply_block(const Device&, const CsrView<Number<T>>&,       \
      const SliceView<Number<T>>&, const BlockOperands<T>&);                   \
  template void multiply_block(const CsrView<Number<T>>&, const BalancedRows&, \
      const Buffer<Number<T>>&, const BlockOperands<T>&)
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_BLOCKS);

}  // namespace sparsa::detail
