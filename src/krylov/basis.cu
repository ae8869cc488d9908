// A pass reads w and a batch of vectors, so orthogonalising against k moves about 2.4 k vectors.
#include "krylov/basis.hpp"

#include "krylov/space.hpp"

namespace sparsa::detail {
namespace {

/// Past the batch's count this repeats its last vector, which keeps branches out of the passes.
template <Scalar T>
SPARSA_SHARED Several<Number<T>, Batch<T>::width> items(
    const VectorList<const Number<T>>& V, const Batch<T>& batch, Offset row) {
  const auto vector = [&](int k) {
    const Offset number = batch.number * Batch<T>::width + std::min(k, batch.count - 1);
    return V.first + number * V.spacing + batch.column * V.column_spacing;
  };
  Several<Number<T>, Batch<T>::width> all;
  if (!std::same_as<T, Single<T>> && batch.keeping.is_rounded) {
    for (int k = 0; k < Batch<T>::width; ++k)
      all.of[k] = narrow<T>(widen(reinterpret_cast<const Number<Single<T>>*>(vector(k))[row]));
  } else {
    for (int k = 0; k < Batch<T>::width; ++k) all.of[k] = vector(k)[row];
  }
  return all;
}

template <Scalar T>
void use_all(const Device& device, BasisView<T> view, int count) {
  for_each(device, view.columns, SPARSA_KERNEL((Offset column), { view.use(column, count); }));
}

}  // namespace

template <Scalar T>
Basis<T>::Basis(const Device& device, Communicator ranks, Shape shape, int capacity)
    : ranks_(std::move(ranks)),
      rows_(shape.rows),
      columns_(static_cast<Index>(shape.cols)),
      per_column_(static_cast<int>(ceil_div(capacity, Batch<T>::width))),
      batches_(device, shape.cols * per_column_) {
  use_all(device, view(), capacity);
}

template <Scalar T>
void Basis<T>::measure(Vectors V, const Number<T>* w, const Real<T>* weights) const {
  constexpr int width = Batch<T>::width;
  using Dots = Several<Wide<T>, width + 1>;
  const Offset rows = rows_;
  const auto dots = SPARSA_KERNEL((Cell i, const Batch<T>& batch), {
    Wide<T> own = widen(w[batch.column * rows + i.row]);
    Wide<T> weighted = metric(batch.keeping.metric_scale, weights, i.row) * own;
    auto v = items(V, batch, i.row);
    Dots terms;
    for (int k = 0; k < width; ++k) terms.of[k] = conj(widen(v[k])) * weighted;
    terms.of[width] = real(conj(own) * weighted);
    return terms;
  });
  const Columns<Batch<T>> all{batches_.device(), rows, batches_.span(), ranks_};
  all.reduce(dots, SPARSA_KERNEL((Batch<T> & batch, Dots sums), {
    for (int k = 0; k < width; ++k) batch.coefficients[k] = k < batch.count ? sums[k] : Wide<T>{};
    batch.squares_before = real(sums[width]);
  }));
}

template <Scalar T>
void Basis<T>::subtract(Vectors V, Number<T>* w, const Real<T>* weights) const {
  const auto remainder = SPARSA_KERNEL((Cell i, const Batch<T>& batch), {
    auto v = items(V, batch, i.row);
    Number<T> rest = w[i.index];
    for (int k = 0; k < Batch<T>::width; ++k) rest -= narrow<T>(batch.coefficients[k]) * v[k];
    w[i.index] = rest;
    return metric(batch.keeping.metric_scale, weights, i.row) * squared(rest);
  });
  const auto keep =
      SPARSA_KERNEL((Batch<T> & batch, double squares), { batch.squares_after = squares; });
  for (Offset number = 0; number < per_column_; ++number) {
    const auto batches = batches_.span().subspan(number * columns_, columns_);
    Columns<Batch<T>>{batches_.device(), rows_, batches}.reduce(remainder, keep);
  }
  if (ranks_.is_alone()) return;
  Columns<Batch<T>>{batches_.device(), 1, batches_.span(), ranks_}.reduce(
      SPARSA_KERNEL((Cell, const Batch<T>& batch), { return batch.squares_after; }), keep);
}

SPARSA_INSTANTIATE_CLASS(Basis);

}  // namespace sparsa::detail
