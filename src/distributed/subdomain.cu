#include "distributed/subdomain.hpp"

#include "backend/patterns.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
Matrix<T> pattern_for(const Distributed<T>& A, const Overlap& overlap) {
  const Offset size = A.rows.count() + std::ssize(overlap.borrowed_rows);
  const Device& device = A.device();
  return make_matrix(
      std::make_shared<Pattern>(Shape{size, size}, Buffer<Offset>(device, overlap.offsets),
          Buffer<Index>(device, overlap.columns)),
      Buffer<T>(device, std::ssize(overlap.columns)));
}

/// Where the borrowed rows of a block are in a subdomain.
struct Places {
  Offset below;
  Offset own;
  Offset size;
  Index columns;

  [[nodiscard]] Offset count() const { return (size - own) * columns; }

  /// Of item i of the halo.
  SPARSA_SHARED Offset operator[](Offset i) const {
    const Offset ghost = i / columns;
    return i % columns * size + (ghost < below ? ghost : ghost + own);
  }
};

}  // namespace

template <Scalar T>
Subdomain<T>::Subdomain(const Distributed<T>& A, int distance, int block)
    : Subdomain(A, find_overlap({A.rows, *A.diagonal.state()->pattern,
                                    *A.off_diagonal.state()->pattern, A.ghosts},
                       distance, block)) {}

template <Scalar T>
Subdomain<T>::Subdomain(const Distributed<T>& A, const Overlap& overlap)
    : whole_(A),
      below_(overlap.below),
      sources_(A.device(), overlap.sources),
      rows_(A.rows, overlap.borrowed_rows, A.device()),
      entries_(overlap.entries, overlap.borrowed_entries, A.device()),
      matrix_(pattern_for(A, overlap)) {}

template <Scalar T>
void Subdomain<T>::refresh() {
  Context& context = whole_.device().context();
  const Offset own_count = whole_.diagonal.nnz() + whole_.off_diagonal.nnz();
  const Buffer<T> values(whole_.device(), own_count);
  std::span<T> rest = values.span();
  for (const Matrix<T>* block : {&whole_.diagonal, &whole_.off_diagonal}) {
    context.copy(rest.data(), block->read_values(Side::device).data(), block->nnz() * sizeof(T));
    rest = rest.subspan(block->nnz());
  }
  const Number<T>* own = numbers(values);
  entries_.fetch(own, 1, [] {});
  const Number<T>* borrowed = entries_.ghosts(1);
  const Offset* source = sources_.data();
  const auto written = matrix_.write_values(Side::device);
  Number<T>* entry = numbers(written);
  for_each(whole_.device(), sources_.size(), SPARSA_KERNEL((Offset e), {
    entry[e] = source[e] < own_count ? own[source[e]] : borrowed[source[e] - own_count];
  }));
}

template <Scalar T>
void Subdomain<T>::extend(
    const Number<T>* own, Number<T>* extended, Index columns, Borrowed rows) const {
  const Device& device = whole_.device();
  const Places places{below_, whole_.rows.count(), matrix_.rows(), columns};
  const auto copy_own = [&] {
    for (Offset j = 0; j < columns; ++j) {
      device.context().copy(
          extended + j * places.size + below_, own + j * places.own, places.own * sizeof(T));
    }
  };
  rows == Borrowed::travel ? rows_.fetch(own, columns, copy_own) : copy_own();
  const Number<T>* ghost = rows == Borrowed::travel ? rows_.ghosts(columns) : nullptr;
  for_each(device, places.count(), SPARSA_KERNEL((Offset i), {
    extended[places[i]] = ghost != nullptr ? ghost[i] : Number<T>{};
  }));
}

template <Scalar T>
void Subdomain<T>::collect(
    const Number<T>* extended, Number<T>* own, Index columns, Borrowed rows) const {
  const Device& device = whole_.device();
  const Places places{below_, whole_.rows.count(), matrix_.rows(), columns};
  const auto copy_own = [&] {
    for (Offset j = 0; j < columns; ++j) {
      device.context().copy(
          own + j * places.own, extended + j * places.size + below_, places.own * sizeof(T));
    }
  };
  if (rows == Borrowed::stay) return copy_own();
  Number<T>* ghost = rows_.ghosts(columns);
  for_each(device, places.count(), SPARSA_KERNEL((Offset i), { ghost[i] = extended[places[i]]; }));
  rows_.add_back(own, columns, copy_own);
}

SPARSA_INSTANTIATE_CLASS(Subdomain);

}  // namespace sparsa::detail
