// Vectors across ranks.
#include <algorithm>

#include "backend/collectives.hpp"
#include "matrix/checks.hpp"
#include "sparsa/distributed.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// For rank 0: the original number of each item of each rank.
Parcels<Offset> collect_originals(const Partition& rows) {
  Parcels<Offset> sent(rows.ranks().size());
  for (Offset own = 0; own < rows.count(); ++own) sent[0].push_back(rows.original_of(own));
  return deliver(rows.ranks(), std::move(sent));
}

}  // namespace

Partition::Partition(Communicator ranks, Offset count, std::vector<Index> originals)
    : ranks_(std::move(ranks)), originals_(std::move(originals)) {
  ranks_.together([&] {
    if (count < 0) fail("a rank cannot have {} rows or columns", count);
    if (!originals_.empty() && std::ssize(originals_) != count)
      fail("Partition: originals has {} items, but must have {}", originals_.size(), count);
  });
  starts_ = starts_of(ranks_, count);
  is_in_order_ = !on_any(ranks_, !originals_.empty());
}

int Partition::owner_of(Offset item) const {
  return static_cast<int>(std::ranges::upper_bound(starts_, item) - starts_.begin() - 1);
}

template <Scalar T>
Vector<T> scatter(const Partition& rows, const Vector<T>* whole, const Device& device) {
  const Communicator& ranks = rows.ranks();
  const Parcels<Offset> originals = collect_originals(rows);
  Parcels<T> parts(ranks.size());
  Offset columns = 0;
  ranks.together([&] {
    if (ranks.rank() != 0) return;
    if (whole == nullptr) fail("scatter: rank 0 must give the vector");
    columns = whole->cols();
    require_shape(whole->shape(), {rows.total(), columns}, "scatter", "the vector");
    const auto items = whole->read(Side::host);
    for (int rank = 0; rank < ranks.size(); ++rank) {
      for (Offset j = 0; j < columns; ++j) {
        for (const Offset i : originals[rank]) parts[rank].push_back(items[j * rows.total() + i]);
      }
    }
  });
  return in_step(ranks, [&] {
    const Shape shape{rows.count(), sum_over(ranks, columns)};
    return Vector<T>(shape, deliver(ranks, std::move(parts))[0], device);
  });
}

template <Scalar T>
std::optional<Vector<T>> gather(const Partition& rows, const Vector<T>& own) {
  const Communicator& ranks = rows.ranks();
  require_agreement(ranks, "gather: the number of columns", std::to_string(own.cols()));
  Parcels<T> parts(ranks.size());
  std::optional<Vector<T>> whole;
  ranks.together([&] {
    require_shape(own.shape(), {rows.count(), own.cols()}, "gather", "the vector");
    parts[0] = own.to_host();
    if (ranks.rank() == 0) whole.emplace(Shape{rows.total(), own.cols()}, Device::cpu());
  });
  const Parcels<Offset> originals = in_step(ranks, [&] {
    parts = deliver(ranks, std::move(parts));
    return collect_originals(rows);
  });
  if (!whole) return whole;
  const auto items = whole->write(Side::host);
  for (int rank = 0; rank < ranks.size(); ++rank) {
    auto next = parts[rank].begin();
    for (Offset j = 0; j < own.cols(); ++j) {
      for (const Offset i : originals[rank]) items[j * rows.total() + i] = *next++;
    }
  }
  return whole;
}

template <Scalar T>
T dot(const Communicator& ranks, const Vector<T>& x, const Vector<T>& y) {
  const T own = in_step(ranks, [&] { return dot(x, y); });
  return scalar<T>(narrow<T>(sum_over(ranks, widen(number(own)))));
}

template <Scalar T>
Real<T> norm(const Communicator& ranks, const Vector<T>& x, Norm kind) {
  const double own = in_step(ranks, [&] { return norm(x, kind); });
  if (ranks.is_alone()) return static_cast<Real<T>>(own);
  if (kind == Norm::two) return static_cast<Real<T>>(sum_over(ranks, Squares::of(own)).root());
  return static_cast<Real<T>>(
      kind == Norm::one ? sum_over(ranks, own) : sum_over(ranks, Largest<double>{own}).value);
}

#define SPARSA_INSTANTIATE_VECTORS(T)                                            \
  template Vector<T> scatter(const Partition&, const Vector<T>*, const Device&); \
  template std::optional<Vector<T>> gather(const Partition&, const Vector<T>&);  \
  template T dot(const Communicator&, const Vector<T>&, const Vector<T>&);       \
  template Real<T> norm(const Communicator&, const Vector<T>&, Norm)
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_VECTORS);

}  // namespace sparsa
