// MINRES for Hermitian A and positive definite M (Paige and Saunders, 1975).
//
// The Lanczos vectors v and z = M v are stored without their normalisation, 1 / gamma. The
// rotations also give the residual itself, for the stopping tests.
#include "krylov/space.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
struct MinresScalars {
  Wide<T> z_q;  ///< z^H A z
  Wide<T> v_z;  ///< The square of the next gamma.
  double gamma;
  double old_gamma;
  double cosine;
  double sine;
  double old_cosine;
  double old_sine;
  double eta;
  double size;  ///< The largest entry of the tridiagonal matrix.

  // The next w is these times z, w and the old w. Then x gains `length` w, and r `to_v` v.
  Real<T> of_z;
  Real<T> of_w;
  Real<T> of_old_w;
  Real<T> length;
  Real<T> to_v;

  [[nodiscard]] SPARSA_SHARED double delta() const { return real(z_q) / (gamma * gamma); }
};

template <Scalar T>
using Minres = Column<MinresScalars<T>>;

/// Extends the QR factors of the tridiagonal matrix by its new column.
template <Scalar T>
SPARSA_SHARED void rotate(Minres<T>& c) {
  using R = Real<T>;
  constexpr double epsilon = std::numeric_limits<R>::epsilon();
  const double delta = c.delta(), gamma = std::sqrt(std::fabs(real(c.v_z)));
  // At the end of the Krylov space, v is rounding errors and the sign means nothing.
  if (real(c.v_z) < -epsilon * c.size * c.size) return c.abandon(Reason::diverged_indefinite_pc);
  const double rotated = c.cosine * delta - c.old_cosine * c.sine * c.gamma;
  const double pivot = std::hypot(rotated, gamma);
  c.size = std::max(c.size, std::hypot(delta, gamma));
  if (!is_finite(pivot)) return c.abandon(Reason::diverged_nanorinf);
  // The left side is |A r| / |r|. The method's errors grow with the square of the condition number
  // (Sleijpen, van der Vorst and Modersitzki, 2000), so below this they would swamp r.
  if (std::hypot(rotated, c.cosine * gamma) <= std::sqrt(epsilon) * c.size)
    return c.abandon(Reason::diverged_stagnation);
  c.of_z = static_cast<R>(1 / (c.gamma * pivot));
  c.of_w = static_cast<R>(-(c.sine * delta + c.old_cosine * c.cosine * c.gamma) / pivot);
  c.of_old_w = static_cast<R>(-c.old_sine * c.gamma / pivot);
  c.old_cosine = std::exchange(c.cosine, rotated / pivot);
  c.old_sine = std::exchange(c.sine, gamma / pivot);
  c.old_gamma = std::exchange(c.gamma, gamma);
  c.length = static_cast<R>(c.cosine * c.eta);
  c.to_v = static_cast<R>(-c.cosine * c.eta / pivot);
  c.eta *= -c.sine;
}

template <Scalar T>
void start(const Space<T, Minres<T>>& space) {
  const auto M = space.M;
  const auto r = space.r, z = space.vector(0), v = space.vector(1);
  const auto y = space.precondition(Op::plain, r);
  space.clear(2, 5);
  const auto first_vectors = SPARSA_KERNEL((Cell i, const Minres<T>&), {
    Number<T> residual = r[i], scaled = real(M[i]) * y[i];
    v[i] = residual;
    z[i] = scaled;
    return real(dot_term(residual, scaled));
  });
  space.reduce(first_vectors, SPARSA_KERNEL((Minres<T> & c, double squares), {
    if (squares <= 0) return c.abandon(Reason::diverged_indefinite_pc);
    c.eta = c.gamma = c.old_gamma = std::sqrt(squares);
    c.cosine = c.old_cosine = 1;
    c.sine = c.old_sine = c.size = 0;
  }));
}

template <Scalar T>
void step(const Space<T, Minres<T>>& space) {
  using R = Real<T>;
  const auto M = space.M;
  const auto gauge = space.gauge;
  const auto x = space.x, r = space.r, z = space.vector(0), v = space.vector(1);
  const auto old_v = space.vector(2), w = space.vector(3), old_w = space.vector(4),
             q = space.vector(5);

  space.multiply_and_dot(z, q, z, space.each(&Minres<T>::z_q));
  const auto lanczos = SPARSA_KERNEL((Cell i, const Minres<T>& c), {
    Number<T> last = v[i];
    Number<T> next = static_cast<R>(1 / c.gamma) * q[i] -
                     static_cast<R>(c.delta() / c.gamma) * last -
                     static_cast<R>(c.gamma / c.old_gamma) * old_v[i];
    old_v[i] = last;
    v[i] = next;
    return real(dot_term(next, real(M[i]) * next));
  });
  space.reduce(lanczos, SPARSA_KERNEL((Minres<T> & c, double v_z), { c.v_z = v_z; }));

  const auto y = space.precondition_and_dot(v, v, space.each(&Minres<T>::v_z));
  space.update(SPARSA_KERNEL((Minres<T> & c), { rotate(c); }));

  const auto advance = SPARSA_KERNEL((Cell i, const Minres<T>& c), {
    Number<T> last = w[i], next = c.of_z * z[i] + c.of_w * last + c.of_old_w * old_w[i];
    old_w[i] = last;
    w[i] = next;
    x[i] += c.length * next;
    z[i] = real(M[i]) * y[i];
    return gauge(i, c, r[i] = static_cast<R>(c.sine * c.sine) * r[i] + c.to_v * v[i]);
  });
  space.reduce(advance, SPARSA_KERNEL((Minres<T> & c, StepSums<T> sums), { c.close_step(sums); }));
}

}  // namespace

template <Scalar T>
KrylovMethod<T> minres() {
  return {.vectors = 6, .preconditioned = 1, .start = start<T>, .step = step<T>};
}

SPARSA_INSTANTIATE(minres);

}  // namespace sparsa::detail
