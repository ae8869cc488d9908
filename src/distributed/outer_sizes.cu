#include "distributed/outer_sizes.hpp"

#include "backend/patterns.hpp"
#include "backend/uniform.hpp"
#include "distributed/multiply.hpp"
#include "matrix/entries.hpp"
#include "sparsa/matrix_ops.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
Buffer<Number<T>> outer_product(
    const Distributed<T>& A, const Matrix<T>& outer, Op op, const Buffer<Number<T>>& x) {
  auto y = Buffer<Number<T>>::zeros(A.device(), (op == Op::plain ? A.rows : A.cols).count());
  add_outer_product<T>(A, outer, op, {x.data(), y.data()}, 1, [] {});
  return y;
}

/// The sums of (|a(i,j)| / unit)^power |x[j]|.
template <Scalar T>
Buffer<Number<T>> sums_of_powers(
    const Distributed<T>& A, Op op, const Number<T>* x, double unit, int power) {
  const Device& device = A.device();
  const Number<T>* entry = entries_of(A.off_diagonal).values;
  Buffer<T> values(device, A.off_diagonal.nnz());
  Number<T>* value = numbers(values);
  for_each(device, values.size(), SPARSA_KERNEL((Offset e), {
    const double size = magnitude(entry[e]) / unit;
    value[e] = static_cast<Real<T>>(power == 2 ? size * size : size);
  }));
  Matrix<T> powers = make_matrix(A.off_diagonal.state()->pattern, std::move(values));
  powers.set_layout(Layout::csr);

  const Buffer<Number<T>> sizes(device, (op == Op::plain ? A.cols : A.rows).count());
  Number<T>* size = sizes.data();
  for_each(device, sizes.size(), SPARSA_KERNEL((Offset i), {
    size[i] = static_cast<Real<T>>(x != nullptr ? magnitude(x[i]) : 1);
  }));
  return outer_product(A, powers, op, sizes);
}

}  // namespace

template <Scalar T>
Buffer<Number<T>> outer_sums(const Distributed<T>& A, Op op, const Number<T>* x) {
  return sums_of_powers(A, op, x, 1, 1);
}

template <Scalar T>
Buffer<Number<T>> outer_norms(const Distributed<T>& A, Op op) {
  const double largest = sum_over(A.ranks(), Largest<double>{norm(A.off_diagonal)}).value;
  const double unit = largest > 0 ? largest : 1;
  Buffer<Number<T>> norms = sums_of_powers<T>(A, op, nullptr, unit, 2);
  Number<T>* item = norms.data();
  for_each(A.device(), norms.size(), SPARSA_KERNEL((Offset i), {
    item[i] = static_cast<Real<T>>(unit * std::sqrt(magnitude(item[i])));
  }));
  return norms;
}

template <Scalar T>
bool is_outer_hermitian(const Distributed<T>& A, const Real<T>* weights, double tolerance) {
  const Buffer<Number<T>> probe(A.device(), A.rows.count());
  Number<T>* item = probe.data();
  const Offset first = A.rows.first();
  for_each(A.device(), probe.size(),
      SPARSA_KERNEL((Offset i), { item[i] = static_cast<Real<T>>(0.5 + uniform(first + i) / 2); }));
  const Buffer<Number<T>> plain = outer_product(A, A.off_diagonal, Op::plain, probe);
  const Buffer<Number<T>> mirrored = outer_product(A, A.off_diagonal, Op::adjoint, probe);
  const Number<T>* u = plain.data();
  const Number<T>* v = mirrored.data();
  return !reduce(A.device(), probe.size(), SPARSA_KERNEL((Offset i), {
    const bool is_close = weights[i] > 0 && weights[i] * magnitude(u[i] - v[i]) <= tolerance;
    return First::where(u[i] != v[i] && !is_close, i);
  })).found();
}

SPARSA_INSTANTIATE(outer_sums);
SPARSA_INSTANTIATE(outer_norms);
SPARSA_INSTANTIATE(is_outer_hermitian);

}  // namespace sparsa::detail
