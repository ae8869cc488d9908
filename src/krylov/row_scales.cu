#include "krylov/row_scales.hpp"

#include "backend/patterns.hpp"
#include "distributed/outer_sizes.hpp"

namespace sparsa::detail {
namespace {

template <class N>
SPARSA_SHARED N diagonal_entry(const CsrView<N>& A, Offset row) {
  const Offset entry = A.find(row, row);
  return entry < 0 ? N{} : A.values[entry];
}

template <Scalar T>
Communicator ranks_of(const OwnEntries<T>& A) {
  return A.whole != nullptr ? A.whole->ranks() : Communicator();
}

/// A size for each row, of its entries in other ranks' columns.
template <class N>
struct Outer {
  const N* sizes;

  SPARSA_SHARED double operator[](Offset row) const {
    return sizes != nullptr ? real(sizes[row]) : 0;
  }
};

template <Scalar T>
Buffer<Number<T>> outer_sums(const Device& device, const OwnEntries<T>& A, const Number<T>* x) {
  return A.whole != nullptr ? outer_sums(*A.whole, A.op, x) : Buffer<Number<T>>(device);
}

}  // namespace

template <Scalar T>
void invert_diagonal(const CsrView<Number<T>>& A, DiagonalPart part, Buffer<Number<T>>& inverse) {
  Number<T>* out = inverse.data();
  for_each(inverse.device(), A.rows,
      SPARSA_KERNEL((Offset row),
          {
            const Number<T> one = 1;
            Number<T> entry = diagonal_entry(A, row);
            if (part == DiagonalPart::conjugate) entry = conj(entry);
            if (part == DiagonalPart::magnitude) entry = static_cast<Real<T>>(magnitude(entry));
            out[row] = entry == Number<T>{} ? one : one / entry;
          }),
      4);
}

template <Scalar T>
void invert_row_norms(const OwnEntries<T>& A, Buffer<Number<T>>& inverse) {
  const auto norms =
      A.whole != nullptr ? outer_norms(*A.whole, A.op) : Buffer<Number<T>>(inverse.device());
  const Outer<Number<T>> outer{norms.data()};
  const Number<T>* values = A.inner->values;
  Number<T>* out = inverse.data();
  reduce_segments(inverse.device(), A.inner->by_rows(),
      SPARSA_KERNEL((Index, Offset entry), { return Squares::of(values[entry]); }),
      SPARSA_KERNEL((Index row, Squares squares), {
        const double norm = (squares + Squares::of(outer[row])).root();
        out[row] = static_cast<Real<T>>(norm > 0 ? 1 / norm : 1);
      }));
}

template <Scalar T>
double weigh_rows(const OwnEntries<T>& A, Buffer<Real<T>>& weights) {
  constexpr double most = std::numeric_limits<Real<T>>::max();
  const auto sums = outer_sums<T>(weights.device(), A, nullptr);
  const Outer<Number<T>> outer{sums.data()};
  const Number<T>* values = A.inner->values;
  Real<T>* weight = weights.data();
  reduce_segments(weights.device(), A.inner->by_rows(),
      SPARSA_KERNEL((Index, Offset entry), { return magnitude(values[entry]); }),
      SPARSA_KERNEL((Index row, double inner), {
        const double sum = inner + outer[row];
        weight[row] = static_cast<Real<T>>(sum > 0 ? std::fmin(1 / sum, most) : 0);
      }));
  const auto largest = reduce(weights.device(), weights.size(), SPARSA_KERNEL((Offset row), {
    return Largest<double>{weight[row] > 0 ? 1.0 / weight[row] : 0};
  }));
  return sum_over(ranks_of(A), largest).value;
}

template <Scalar T>
bool diagonal_has_one_sign(const Device& device, const OwnEntries<T>& A) {
  const CsrView<Number<T>> inner = *A.inner;
  const Offset balance = reduce(device, inner.rows, SPARSA_KERNEL((Offset row), {
    const Real<T> entry = real(diagonal_entry(inner, row));
    return Offset{entry > 0 ? 1 : (entry < 0 ? -1 : 0)};
  }));
  const Offset rows = A.whole != nullptr ? A.whole->rows.total() : inner.rows;
  return std::abs(sum_over(ranks_of(A), balance)) == rows;
}

template <Scalar T>
double off_diagonal_ratio(const OwnEntries<T>& A, const Buffer<Real<T>>& weights) {
  const CsrView<Number<T>> inner = *A.inner;
  const Real<T>* weight = weights.data();
  const auto largest = reduce(weights.device(), inner.rows, SPARSA_KERNEL((Offset row), {
    return Largest<double>{1 / (weight[row] * magnitude(diagonal_entry(inner, row))) - 1};
  }));
  return sum_over(ranks_of(A), largest).value;
}

template <Scalar T>
void multiply_magnitudes(
    const Device& device, const OwnEntries<T>& A, const Number<T>* x, Number<T>* y) {
  const auto sums = outer_sums(device, A, x);
  const Outer<Number<T>> outer{sums.data()};
  const CsrView<Number<T>> inner = *A.inner;
  reduce_segments(device, inner.by_rows(),
      SPARSA_KERNEL((Index, Offset k),
          { return magnitude(inner.values[k]) * magnitude(x[inner.columns[k]]); }),
      SPARSA_KERNEL((Index row, double sum), { y[row] = static_cast<Real<T>>(sum + outer[row]); }));
}

SPARSA_INSTANTIATE(invert_diagonal);
SPARSA_INSTANTIATE(invert_row_norms);
SPARSA_INSTANTIATE(weigh_rows);
SPARSA_INSTANTIATE(diagonal_has_one_sign);
SPARSA_INSTANTIATE(off_diagonal_ratio);
SPARSA_INSTANTIATE(multiply_magnitudes);

}  // namespace sparsa::detail
