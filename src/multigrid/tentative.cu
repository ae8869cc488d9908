#include "multigrid/tentative.hpp"

#include "backend/patterns.hpp"

namespace sparsa::detail {
namespace {

/// One aggregate's rows of the prolongator.
template <Scalar T>
struct Panel {
  const Index* rows;
  Offset height;
  const Offset* offsets;
  Number<T>* values;
  const Number<T>* scales;  ///< Inner products weigh a row by one over its square. Null for ones.

  SPARSA_SHARED Number<T>& operator()(Offset i, int k) const {
    return values[offsets[rows[i]] + k];
  }

  [[nodiscard]] SPARSA_SHARED Wide<T> dot(int k, int other) const {
    Wide<T> sum{};
    for (Offset i = 0; i < height; ++i) {
      const double weight = scales != nullptr ? 1 / squared(scales[rows[i]]) : 1;
      sum += weight * dot_term((*this)(i, k), (*this)(i, other));
    }
    return sum;
  }

  /// A step of modified Gram-Schmidt, which writes column k of the triangle.
  SPARSA_SHARED void orthonormalise(int k, Number<T>* coefficients) const {
    double removed = 0;
    for (int earlier = 0; earlier < k; ++earlier) {
      const Number<T> part = coefficients[earlier] = narrow<T>(dot(earlier, k));
      for (Offset i = 0; i < height; ++i) (*this)(i, k) -= part * (*this)(i, earlier);
      removed += squared(part);
    }
    constexpr double rounding = 256 * std::numeric_limits<Real<T>>::epsilon();
    const double norm = std::sqrt(real(dot(k, k)));
    const bool is_new = norm > rounding * std::sqrt(removed);
    coefficients[k] = static_cast<Real<T>>(is_new ? norm : 0);
    const auto inverse = static_cast<Real<T>>(is_new ? 1 / norm : 0);
    for (Offset i = 0; i < height; ++i) (*this)(i, k) = inverse * (*this)(i, k);
  }
};

template <Scalar T>
void factor_panels(const Level<T>& level, const Vector<T>& modes, Tentative<T>& tentative) {
  const PatternView P = pattern_of(tentative.P);
  const PatternView R = pattern_of(tentative.R);
  const int width = modes.cols();
  const auto given = modes.read(Side::device);
  const auto written = tentative.P.write_values(Side::device);
  const auto coarse = tentative.coarse_modes.update(Side::device);
  const Number<T>* mode = numbers(given);
  Number<T>* values = numbers(written);
  Number<T>* triangles = numbers(coarse);
  const Number<T>* scales = level.depth == Depth::finest ? level.right.data() : nullptr;
  for_each(modes.device(), P.rows, SPARSA_KERNEL((Offset row), {
    for (Offset k = 0; k < P.length(row); ++k) values[P.offsets[row] + k] = mode[k * P.rows + row];
  }));
  const auto factor = SPARSA_KERNEL((Offset aggregate), {
    const Offset first = aggregate * width;
    const Panel<T> panel{R.columns + R.offsets[first], R.length(first), P.offsets, values, scales};
    for (int k = 0; k < width; ++k) panel.orthonormalise(k, triangles + Offset{k} * R.rows + first);
  });
  for_each(modes.device(), R.rows / width, factor, mean_length(R) * width * width);
}

}  // namespace

template <Scalar T>
Vector<T> constant_modes(Offset rows, int block, const Device& device) {
  Vector<T> modes({rows, block}, device);
  {
    const auto access = modes.update(Side::device);
    Number<T>* items = numbers(access);
    for_each(device, rows, SPARSA_KERNEL((Offset row), { items[row % block * rows + row] = 1; }));
  }
  return modes;
}

template <Scalar T>
Tentative<T>::Tentative(const Aggregates& aggregates, int block, int modes)
    : P(unset_matrix<T>(membership(aggregates, block, modes))),
      transposition(*P.state()->pattern),
      R(unset_matrix<T>(transposition.pattern)),
      coarse_modes({P.cols(), modes}, P.device()) {}

template <Scalar T>
void Tentative<T>::refresh(const Level<T>& level, const Vector<T>& modes) {
  factor_panels(level, modes, *this);
  transpose_values(transposition, Op::adjoint, P.read_values(Side::device).data(),
      R.write_values(Side::device).data());
}

SPARSA_INSTANTIATE(constant_modes);
SPARSA_INSTANTIATE_CLASS(Tentative);

}  // namespace sparsa::detail
