#include "distributed/halo.hpp"

#include "backend/collectives.hpp"
#include "backend/log.hpp"
#include "backend/ordering.hpp"
#include "backend/patterns.hpp"

namespace sparsa::detail {
namespace {

/// By a kernel, since a copy between host and device would wait for the stream.
template <class N>
void move_items(const Device& device, const std::byte* from, std::byte* to, Offset count) {
  const auto* in = reinterpret_cast<const N*>(from);
  auto* out = reinterpret_cast<N*>(to);
  sweep(device, count, SPARSA_KERNEL((Offset i), { out[i] = in[i]; }));
}

}  // namespace

template <Scalar T>
void Halo<T>::End::add_route(int rank, Offset items) {
  if (items > 0) routes.push_back({rank, items});
  count += items;
}

template <Scalar T>
void Halo<T>::End::address(Index columns) {
  messages.clear();
  std::byte* next = (pinned ? pinned : memory).get();
  for (const Route& route : routes) {
    messages.push_back({route.rank, {next, route.count * columns * sizeof(T)}});
    next += messages.back().bytes.size();
  }
}

template <Scalar T>
Halo<T>::Halo(const Partition& items, std::span<const Offset> wanted, const Device& device)
    : ranks_(items.ranks()),
      own_count_(items.count()),
      sources_(device),
      sorted_sources_(device),
      sorted_places_(device) {
  Parcels<Offset> requests(ranks_.size());
  for (const Offset item : wanted) {
    const int owner = items.owner_of(item);
    requests[owner].push_back(item - items.starts()[owner]);
  }
  for (int rank = 0; rank < ranks_.size(); ++rank)
    borrowed_.add_route(rank, std::ssize(requests[rank]));

  std::vector<Offset> sources;
  for (int rank = 0; const std::vector<Offset>& asked : deliver(ranks_, std::move(requests))) {
    lent_.add_route(rank++, std::ssize(asked));
    sources.insert(sources.end(), asked.begin(), asked.end());
  }
  sources_ = Buffer<Offset>(device, sources);
}

template <Scalar T>
Number<T>* Halo<T>::ghosts(Index columns) {
  if (columns <= room_) return borrowed_.items();
  const Device& device = sources_.device();
  device.synchronize();
  for (End* end : {&lent_, &borrowed_}) {
    const std::size_t bytes = end->count * columns * sizeof(T);
    if (bytes == 0) continue;
    end->memory = device.context().allocate_for_messages(Side::device, bytes);
    if (device.is_cuda() && !ranks_.transport().takes_device_memory())
      end->pinned = device.context().allocate_for_messages(Side::host, bytes);
  }
  room_ = columns;
  return borrowed_.items();
}

template <Scalar T>
void Halo<T>::transfer(End& from, End& to, Index columns, const Work& meanwhile) {
  if (from.count + to.count == 0) return meanwhile();
  const Device& device = sources_.device();
  from.address(columns);
  to.address(columns);
  Transport& transport = ranks_.transport();
  if (!device.is_cuda()) return transport.exchange(from.messages, to.messages, meanwhile);

  if (from.pinned) {
    move_items<Number<T>>(device, from.memory.get(), from.pinned.get(), from.count * columns);
    log_transfer(Side::host, from.count * columns * sizeof(T));
  }
  device.context().overlap(
      meanwhile, [&] { transport.exchange(from.messages, to.messages, [] {}); });
  if (to.pinned) {
    move_items<Number<T>>(device, to.pinned.get(), to.memory.get(), to.count * columns);
    log_transfer(Side::device, to.count * columns * sizeof(T));
  }
}

template <Scalar T>
void Halo<T>::fetch(const Number<T>* x, Index columns, const Work& meanwhile) {
  static_cast<void>(ghosts(columns));
  const Offset* source = sources_.data();
  const Offset rows = own_count_;
  Number<T>* lent = lent_.items();
  for_each(sources_.device(), lent_.count, SPARSA_KERNEL((Offset i), {
    for (Index j = 0; j < columns; ++j) lent[i * columns + j] = x[j * rows + source[i]];
  }));
  transfer(lent_, borrowed_, columns, meanwhile);
}

template <Scalar T>
void Halo<T>::sort_lent() {
  const Device& device = sources_.device();
  Buffer<std::uint64_t> keys(device, lent_.count);
  device.context().copy(keys.data(), sources_.data(), sources_.bytes().size());
  sorted_places_ = sort_keys(keys, std::bit_width(static_cast<std::uint64_t>(own_count_)));
  sorted_sources_ = std::move(keys);
}

template <Scalar T>
void Halo<T>::add_back(Number<T>* y, Index columns, const Work& meanwhile) {
  if (sorted_sources_.size() != lent_.count) sort_lent();
  transfer(borrowed_, lent_, columns, meanwhile);
  const std::uint64_t* source = sorted_sources_.data();
  const Offset* place = sorted_places_.data();
  const Offset rows = own_count_;
  const Offset count = lent_.count;
  const Number<T>* returned = lent_.items();
  // The first of the copies of an item adds them all.
  for_each(sources_.device(), count, SPARSA_KERNEL((Offset first), {
    if (first > 0 && source[first - 1] == source[first]) return;
    for (Offset i = first; i < count && source[i] == source[first]; ++i) {
      for (Index j = 0; j < columns; ++j)
        y[j * rows + source[i]] += returned[place[i] * columns + j];
    }
  }));
}

SPARSA_INSTANTIATE_CLASS(Halo);

}  // namespace sparsa::detail
