#include "multigrid/level.hpp"

#include "backend/patterns.hpp"
#include "krylov/estimates.hpp"
#include "krylov/matrix_operator.hpp"

namespace sparsa::detail {
namespace {

/// One batch of Gram-Schmidt.
constexpr int arnoldi_steps = 8;

/// Pure upwind convection has 0.5, which the estimate falls short of.
constexpr double round_skew = 0.4;

template <Scalar T>
void find_scales(Level<T>& level) {
  using N = Number<T>;
  const Device& device = level.A.device();
  const CsrView<N> A = entries_of(level.A);
  const bool is_coarse = level.depth == Depth::coarse;
  const double noise = is_coarse ? 16 * std::numeric_limits<Real<T>>::epsilon() : 0;
  const Buffer<Real<T>> inverse_roots(device, A.rows);
  Real<T>* inverse_root = inverse_roots.data();
  N* left = level.left.data();
  N* right = level.right.data();
  const auto read_diagonal = SPARSA_KERNEL((Offset row), {
    const Offset entry = A.find(row, row);
    const double size = entry < 0 ? 0 : magnitude(A.values[entry]);
    inverse_root[row] = static_cast<Real<T>>(size > noise ? 1 / std::sqrt(size) : 0);
    left[row] = size > noise ? narrow<T>(conj(widen(A.values[entry])) / Wide<T>{size}) : N{1};
  });
  for_each(device, A.rows, read_diagonal, 4);

  using Sums = Several<double, 2>;
  const auto terms = SPARSA_KERNEL((Index, Offset entry), {
    const double size = magnitude(A.values[entry]);
    return Sums{{size * inverse_root[A.columns[entry]], size}};
  });
  reduce_segments(device, A.by_rows(), terms, SPARSA_KERNEL((Index row, Sums sums), {
    const double d = inverse_root[row] > 0 ? sums[0] / inverse_root[row] : sums[1];
    const bool is_noise = is_coarse && inverse_root[row] == 0;
    const auto scale = static_cast<Real<T>>(is_noise ? 0 : (d > 0 ? 1 / std::sqrt(d) : 1));
    left[row] = scale * left[row];
    right[row] = scale;
  }));

  const LargestTwo range = reduce(device, A.rows, SPARSA_KERNEL((Offset row), {
    const double inverse = squared(right[row]);
    return LargestTwo{{inverse}, {inverse > 0 ? 1 / inverse : 0}};
  }));
  level.largest_inverse = range.first.value;
  level.largest_diagonal = range.second.value;
}

}  // namespace

template <Scalar T, Scalar L>
void rescale(const Matrix<T>& A, Factors<T> rows, Factors<T> columns, Matrix<L>& result) {
  const CsrView<Number<T>> given = entries_of(A);
  const auto access = result.write_values(Side::device);
  Number<L>* values = numbers(access);
  // The factors first, so that mirror images keep the same bits.
  for_each_item(A.device(), given.by_rows(), SPARSA_KERNEL((Index row, Offset entry), {
    values[entry] =
        narrow<L>(widen(rows[row] * columns[given.columns[entry]] * given.values[entry]));
  }));
}

template <Scalar T>
Level<T>::Level(const Matrix<T>& matrix, Depth depth)
    : A(matrix.state()),
      depth(depth),
      left(A.device(), A.rows()),
      right(A.device(), A.rows()),
      scaled(shaped_like<Single<T>>(A)) {
  refresh();
}

template <Scalar T>
void Level<T>::refresh() {
  find_scales(*this);
  rescale<T>(A, {left.data()}, {right.data()}, scaled);
}

template <Scalar T>
void Level<T>::estimate_spectrum() {
  const MatrixOperator<Single<T>> map(Plan<Single<T>>::of(*scaled.state(), Op::plain));
  const auto [outermost, skew] =
      detail::estimate_spectrum(map, A.device(), {}, A.rows(), arnoldi_steps, 1);
  const double radius = std::abs(outermost);
  spectrum = {radius > 0 && radius < 1 ? radius : 1, std::fmin(skew / round_skew, 1)};
}

#define SPARSA_INSTANTIATE_RESCALE(T, L) \
  template void rescale(const Matrix<T>&, Factors<T>, Factors<T>, Matrix<L>&)
#define SPARSA_INSTANTIATE_SAME(T) SPARSA_INSTANTIATE_RESCALE(T, T)
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_SAME);
SPARSA_INSTANTIATE_RESCALE(double, float);
SPARSA_INSTANTIATE_RESCALE(std::complex<double>, std::complex<float>);
SPARSA_INSTANTIATE_CLASS(Level);

}  // namespace sparsa::detail
