#include "matrix/input_order.hpp"

#include <limits>

#include "backend/ordering.hpp"
#include "backend/patterns.hpp"
#include "backend/transfer.hpp"

namespace sparsa::detail {
namespace {

using Narrow = std::uint32_t;

bool is_narrow(Offset items) { return items <= std::numeric_limits<Narrow>::max(); }

/// The most duplicates that one thread adds. A mesh of tetrahedra has about 24 on its diagonal.
constexpr Offset piece_size = 128;

/// How many sources ahead the CPU prefetches. For 20 million triplets of tetrahedra on one EPYC
/// core, 128 was twice as fast as none, and 256 another 1.5 times.
constexpr Offset lookahead = 256;

template <class Position>
Buffer<std::byte> packed_as(const Buffer<Offset>& positions, Offset count) {
  const Offset padded = count == 0 ? 0 : count + lookahead;
  Buffer<std::byte> bytes(positions.device(), padded * Offset{sizeof(Position)});
  const Offset* from = positions.data();
  auto* to = reinterpret_cast<Position*>(bytes.data());
  for_each(positions.device(), padded,
      SPARSA_KERNEL((Offset i), { to[i] = i < count ? static_cast<Position>(from[i]) : 0; }));
  return bytes;
}

/// The first `count` positions in a list of `items`, and after them zeros to look ahead into.
Buffer<std::byte> packed(const Buffer<Offset>& positions, Offset count, Offset items) {
  return is_narrow(items) ? packed_as<Narrow>(positions, count)
                          : packed_as<Offset>(positions, count);
}

Crowds no_crowds(const Device& device) {
  return {Buffer<Offset>(device), Buffer<Offset>(device), Buffer<Complex<double>>(device)};
}

Crowds find_crowds(const Buffer<Offset>& starts) {
  const Device& device = starts.device();
  const Offset nnz = starts.size() - 1;
  const Offset* start = starts.data();
  Buffer<Offset> crowds_before(device, nnz + 1);
  Offset* before = crowds_before.data();
  for_each(device, nnz,
      SPARSA_KERNEL((Offset e), { before[e] = start[e + 1] - start[e] > piece_size ? 1 : 0; }));
  Buffer<Offset> entries(device, counts_to_offsets(crowds_before));
  Buffer<Offset> piece_offsets(device, entries.size() + 1);
  Offset* entry = entries.data();
  Offset* pieces = piece_offsets.data();
  for_each(device, nnz, SPARSA_KERNEL((Offset e), {
    if (before[e + 1] == before[e]) return;
    entry[before[e]] = e;
    pieces[before[e]] = ceil_div(start[e + 1] - start[e], piece_size);
  }));
  Buffer<Complex<double>> sums(device, counts_to_offsets(piece_offsets));
  return {std::move(entries), std::move(piece_offsets), std::move(sums)};
}

/// The arrays of one gather.
template <class N, class Position>
struct Gather {
  const Position* starts;
  const Position* sources;
  const N* items;
  N* entries;
  Mode mode;

  /// The sum of `count` items in their order, from source number `first` on.
  [[nodiscard]] SPARSA_SHARED N sum(Offset first, int count) const {
    const N nothing = -N(0);  // Unlike +0, adding it keeps the sign of a zero.
    N total = nothing;
    const Position* source = sources + first;
#ifdef __CUDA_ARCH__
    // A thread stalls at the first use of a load, so it starts a batch of them before it uses any.
    // With more than these, or two batches unrolled, ptxas 13 runs out of its 32 registers and
    // waits in between.
    constexpr int batch = sizeof(N) > 8 ? 3 : 6;
#pragma unroll 1
    for (; count > 0; count -= batch, source += batch) {
      Position at[batch];
      N term[batch];
      for (int i = 0; i < batch; ++i) at[i] = i < count ? source[i] : 0;
      for (int i = 0; i < batch; ++i) term[i] = i < count ? items[at[i]] : nothing;
      for (int i = 0; i < batch; ++i) total += term[i];
    }
#else
    for (int i = 0; i < count; ++i) {
      __builtin_prefetch(items + source[i + lookahead]);
      total += items[source[i]];
    }
#endif
    return total;
  }
};

/// Without duplicates a thread takes several entries, a stride apart, to have as many loads in
/// flight.
template <class N, class Position>
void gather_singles(const Device& device, Offset nnz, Gather<N, Position> gather) {
  constexpr int batch = 4;
  const Offset stride = ceil_div(nnz, batch * 32) * 32;  // Keeps a warp's stores on whole lines.
  const auto move_batch = SPARSA_KERNEL((Offset first), {
    N term[batch];
    for (int i = 0; i < batch; ++i) {
      const Offset e = first + i * stride;
      term[i] = gather.items[gather.sources[e < nnz ? e : first]];
    }
    for (int i = 0; i < batch; ++i) {
      const Offset e = first + i * stride;
      if (e < nnz) put(gather.entries[e], term[i], gather.mode);
    }
  });
  for_each(device, std::min(stride, nnz), move_batch, batch);
}

template <class N, class Position>
void gather_sums(const Device& device, Offset nnz, Offset items, Gather<N, Position> gather) {
  const auto sum_entry = SPARSA_KERNEL((Offset e), {
    const Position first = gather.starts[e];
    const Position count = gather.starts[e + 1] - first;
    if (count > piece_size) return;
    put(gather.entries[e], gather.sum(first, static_cast<int>(count)), gather.mode);
  });
  for_each(device, nnz, sum_entry, items / nnz);
}

template <class N, class Position>
void gather_crowds(const Crowds& crowds, Gather<N, Position> gather) {
  const Device& device = crowds.entries.device();
  const Segments pieces{
      crowds.piece_offsets.data(), static_cast<Index>(crowds.entries.size()), crowds.sums.size()};
  const Offset* entry = crowds.entries.data();
  auto* sums = reinterpret_cast<N*>(crowds.sums.data());
  const auto sum_piece = SPARSA_KERNEL((Offset piece), {
    const Index crowd = segment_of(pieces.offsets, 0, pieces.count - 1, piece);
    const Offset first = gather.starts[entry[crowd]] + (piece - pieces.offsets[crowd]) * piece_size;
    const Offset left = gather.starts[entry[crowd] + 1] - first;
    sums[piece] = gather.sum(first, static_cast<int>(left < piece_size ? left : piece_size));
  });
  for_each(device, pieces.items, sum_piece, piece_size);
  reduce_segments(device, pieces,
      SPARSA_KERNEL((Index /*crowd*/, Offset piece), { return sums[piece]; }),
      SPARSA_KERNEL(
          (Index crowd, N sum), { put(gather.entries[entry[crowd]], sum, gather.mode); }));
}

bool is_identity(const Buffer<Offset>& sources) {
  const Offset* source = sources.data();
  const First moved = reduce(sources.device(), sources.size(),
      SPARSA_KERNEL((Offset i), { return First::where(source[i] != i, i); }));
  return !moved.found();
}

}  // namespace

InputOrder::InputOrder(const Arrangement& arrangement)
    : items_(arrangement.items),
      nnz_(arrangement.pattern->nnz()),
      starts_(packed(arrangement.starts, arrangement.used > nnz_ ? nnz_ + 1 : 0, items_)),
      sources_(packed(arrangement.sources, arrangement.used, items_)),
      crowds_(arrangement.used - nnz_ >= piece_size ? find_crowds(arrangement.starts)
                                                    : no_crowds(sources_.device())) {}

InputOrder::InputOrder(const Buffer<Offset>& sources)
    : items_(sources.size()),
      nnz_(items_),
      starts_(sources.device()),
      sources_(packed(sources, items_, items_)),
      crowds_(no_crowds(sources.device())) {}

InputOrder::InputOrder(Buffer<Narrow> sources)
    : items_(sources.size()),
      nnz_(items_),
      starts_(sources.device()),
      sources_(sources.device()),
      crowds_(no_crowds(sources.device())) {
  static_cast<Allocation&>(sources_) = std::move(sources);
}

InputOrder::InputOrder(const InputOrder& other, const Device& device)
    : items_(other.items_),
      nnz_(other.nnz_),
      starts_(transfer(other.starts_, device)),
      sources_(transfer(other.sources_, device)),
      crowds_{transfer(other.crowds_.entries, device),
          transfer(other.crowds_.piece_offsets, device),
          Buffer<Complex<double>>(device, other.crowds_.sums.size())} {}

std::shared_ptr<const InputOrder> InputOrder::of(const Arrangement& arrangement) {
  if (arrangement.items == arrangement.pattern->nnz() && is_identity(arrangement.sources)) {
    return nullptr;
  }
  return std::make_shared<InputOrder>(arrangement);
}

template <Scalar T>
void InputOrder::gather(const Number<T>* items, Number<T>* entries, Mode mode) const {
  const auto gather_with = [&]<class Position>(Position /*zero*/) {
    const Gather<Number<T>, Position> arrays{reinterpret_cast<const Position*>(starts_.data()),
        reinterpret_cast<const Position*>(sources_.data()), items, entries, mode};
    if (starts_.size() == 0) return gather_singles(sources_.device(), nnz_, arrays);
    gather_sums(sources_.device(), nnz_, items_, arrays);
    if (crowds_.entries.size() == 0) return;
    const std::scoped_lock lock(mutex_);
    gather_crowds(crowds_, arrays);
  };
  is_narrow(items_) ? gather_with(Narrow{}) : gather_with(Offset{});
}

template void InputOrder::gather<float>(const float*, float*, Mode) const;
template void InputOrder::gather<double>(const double*, double*, Mode) const;
template void InputOrder::gather<std::complex<float>>(
    const Complex<float>*, Complex<float>*, Mode) const;
template void InputOrder::gather<std::complex<double>>(
    const Complex<double>*, Complex<double>*, Mode) const;

}  // namespace sparsa::detail
