#include "krylov/estimates.hpp"

#include <vector>

#include "backend/collectives.hpp"
#include "backend/patterns.hpp"
#include "backend/uniform.hpp"
#include "krylov/basis.hpp"
#include "sparsa/distributed.hpp"

namespace sparsa::detail {
namespace {

/// Items in (-1, 1), all far from zero, and with no mode of a small regular grid missing.
template <Scalar T>
Vector<T> noise(const Device& device, const Communicator& ranks, Offset rows) {
  const Offset first = starts_of(ranks, rows)[ranks.rank()];
  Vector<T> v(rows, device);
  {
    const auto access = v.write(Side::device);
    Number<T>* items = numbers(access);
    for_each(device, rows, SPARSA_KERNEL((Offset i), {
      const double u = uniform(first + i);
      items[i] = static_cast<Real<T>>(u < 0.5 ? u - 1 : u);
    }));
  }
  return v;
}

/// Returns the norm that v had.
template <Scalar T>
double normalise(const Communicator& ranks, Vector<T>& v) {
  const Real<T> size = norm(ranks, v);
  if (size > 0) scale(v, 1 / size);
  return size;
}

/// Of an n x n matrix, by Gelfand's formula from the power 2^20.
template <class W>
double spectral_radius(std::vector<W> H, int n) {
  double radius = 1;
  for (int squarings = 0; squarings <= 20; ++squarings) {
    double size = 0;
    for (const W entry : H) size += magnitude(entry);
    if (size == 0) return 0;
    radius *= std::pow(size, std::ldexp(1, -squarings));
    for (W& entry : H) entry = 1 / size * entry;
    std::vector<W> square(H.size());
    for (int i = 0; i < n * n; ++i) {
      for (int k = 0; k < n; ++k) square[i] += H[i - i % n + k] * H[k * n + i % n];
    }
    H = square;
  }
  return radius;
}

/// The Hessenberg matrix of scale A, column after column. It ends in zeros once the space is
/// invariant.
template <Scalar T>
Buffer<Wide<T>> arnoldi(const Operator<T>& A, const Communicator& ranks, const Vector<T>& start,
    int steps, Real<T> scale) {
  constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  const Device& device = start.device();
  const Offset rows = start.rows();
  const Offset spacing = spacing_for(rows);
  const Buffer<Number<T>> V(device, (steps + 1) * spacing);
  device.context().copy(V.data(), start.read(Side::device).data(), rows * sizeof(T));
  auto hessenberg = Buffer<Wide<T>>::zeros(device, steps * steps);
  const Basis<T> basis(device, ranks, {rows, 1}, steps);
  const BasisView<T> passes = basis.view();
  for_each(device, 1, SPARSA_KERNEL((Offset), { passes.use(0, 1); }));
  for (int j = 0; j < steps; ++j) {
    Number<T>* w = V.data() + (j + 1) * spacing;
    Wide<T>* h = hessenberg.data() + j * steps;
    A.apply(Op::plain, w - spacing, w, 1, {});
    if (scale != 1) sweep(device, rows, SPARSA_KERNEL((Offset i), { w[i] = scale * w[i]; }));
    basis.measure({V.data(), spacing, 0}, w, nullptr);
    if (j + 1 < steps) basis.subtract({V.data(), spacing, 0}, w, nullptr);
    for_each(device, 1, SPARSA_KERNEL((Offset), {
      for (int k = 0; k <= j; ++k) h[k] = passes.coefficient(0, k);
      const Batch<T>& last = passes.batch_of(0, j);
      if (last.squares_after > epsilon * last.squares_before)
        h[j + 1] = std::sqrt(last.squares_after);
      passes.use(0, j + 2);
    }));
    if (j + 1 == steps) break;
    sweep(device, rows, SPARSA_KERNEL((Offset i), {
      const double norm = real(h[j + 1]);
      w[i] = static_cast<Real<T>>(norm > 0 ? 1 / norm : 0) * w[i];
    }));
  }
  return hessenberg;
}

}  // namespace

template <Scalar T>
double estimate_infinity_norm(
    const Operator<T>& A, const Device& device, const Communicator& ranks, Shape shape) {
  Vector<T> image(shape.rows, device);
  apply(A, Op::plain, noise<T>(device, ranks, shape.cols), image);
  return norm(ranks, image, Norm::infinity);
}

template <Scalar T>
double estimate_two_norm(
    const Operator<T>& A, const Device& device, const Communicator& ranks, Shape shape) {
  Vector<T> v = noise<T>(device, ranks, shape.cols);
  Vector<T> u(shape.rows, device);
  double size = 0;
  for (int step = 0; step < 4; ++step) {
    apply(A, Op::plain, v, u);
    normalise(ranks, u);
    apply(A, Op::adjoint, u, v);
    size = normalise(ranks, v);
  }
  return size;
}

template <Scalar T>
Spectrum estimate_spectrum(const Operator<T>& A, const Device& device, const Communicator& ranks,
    Offset rows, int steps, double size) {
  Vector<T> start = noise<T>(device, ranks, rows);
  normalise(ranks, start);
  const auto scale = static_cast<Real<T>>(std::isnormal(size) ? 1 / size : 1);
  std::vector<Wide<T>> H = arnoldi(A, ranks, start, steps, scale).to_host();
  std::vector<Wide<T>> skew(H.size());
  double trace = 0;
  for (int j = 0; j < steps; ++j) {
    trace += real(H[j * steps + j]);
    for (int k = 0; k < steps; ++k)
      skew[j * steps + k] = 0.5 * (H[j * steps + k] - conj(H[k * steps + j]));
  }
  return {std::copysign(spectral_radius(std::move(H), steps) / scale, trace),
      spectral_radius(std::move(skew), steps) / scale};
}

SPARSA_INSTANTIATE(estimate_infinity_norm);
SPARSA_INSTANTIATE(estimate_two_norm);
SPARSA_INSTANTIATE(estimate_spectrum);

}  // namespace sparsa::detail
