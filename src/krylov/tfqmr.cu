// Transpose-free QMR (Freund, 1993), preconditioned on the right. A step is two of the paper's.
//
// Each half smooths the residual w of CGS into r = s^2 r + c^2 w (Zhou and Walker, 1994), so the
// stopping test has a residual and not only a bound on one. M u is stored in place of u.
#include "krylov/space.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
struct TfqmrScalars {
  Wide<T> rho;  ///< shadow^H w
  Number<T> alpha;
  Number<T> beta;
  Number<T> eta;    ///< The last half's step along d.
  Number<T> carry;  ///< Over alpha, what the next d keeps of this one.
  Real<T> kept;     ///< s^2
  Real<T> taken;    ///< c^2
  double tau;       ///< The square of the quasi-residual.
  double shadow_norm;

  SPARSA_SHARED void rotate(double w_squares) {
    const double total = tau + w_squares, sine = ratio(w_squares, total);
    kept = static_cast<Real<T>>(sine);
    taken = static_cast<Real<T>>(total == 0 ? 1 : tau / total);
    tau *= sine;
    eta = taken * alpha;
    carry = kept * alpha;
  }
};

template <Scalar T>
using Tfqmr = Column<TfqmrScalars<T>>;

template <Scalar T>
void start(const Space<T, Tfqmr<T>>& space) {
  const auto M = space.M;
  const auto r = space.r, shadow = space.vector(0), w = space.vector(1), u = space.vector(2);
  space.clear(3, 5);
  const auto first_vectors = SPARSA_KERNEL((Cell i, const Tfqmr<T>&), {
    Number<T> residual = r[i];
    u[i] = M[i] * residual;
    shadow[i] = w[i] = residual;
    return squared(residual);
  });
  space.reduce(first_vectors, SPARSA_KERNEL((Tfqmr<T> & c, double squares), {
    c.rho = c.tau = squares;
    c.shadow_norm = std::sqrt(squares);
    c.beta = c.carry = 0;
  }));
}

template <Scalar T>
void step(const Space<T, Tfqmr<T>>& space) {
  using Dots = Several<Wide<T>, 2>;
  const auto M = space.M;
  const auto gauge = space.gauge;
  const auto x = space.x, r = space.r, shadow = space.vector(0), w = space.vector(1);
  const auto u = space.vector(2), v = space.vector(3), d = space.vector(4), q = space.vector(5);

  const auto z = space.precondition(Op::plain, u);
  space.multiply(Op::plain, z, q);
  const auto extend = SPARSA_KERNEL(
      (Cell i, const Tfqmr<T>& c), { return dot_term(shadow[i], v[i] = q[i] + c.beta * v[i]); });
  space.reduce(extend, SPARSA_KERNEL((Tfqmr<T> & c, Wide<T> sigma), {
    if (sigma == Wide<T>{}) return c.abandon(Reason::diverged_breakdown);
    c.alpha = quotient<T>(c.rho, sigma);
    c.carry = c.carry / c.alpha;
  }));

  const auto first_half = SPARSA_KERNEL((Cell i, const Tfqmr<T>& c), {
    d[i] = z[i] + c.carry * d[i];
    u[i] -= c.alpha * (M[i] * v[i]);
    return squared(w[i] -= c.alpha * q[i]);
  });
  space.reduce(first_half, SPARSA_KERNEL((Tfqmr<T> & c, double squares), { c.rotate(squares); }));

  space.multiply(Op::plain, space.precondition(Op::plain, u), q);
  const auto second_half = SPARSA_KERNEL((Cell i, const Tfqmr<T>& c), {
    Number<T> before = w[i], next = before - c.alpha * q[i], direction = d[i];
    x[i] += c.eta * direction;
    r[i] = c.kept * r[i] + c.taken * before;
    d[i] = z[i] + c.kept * direction;
    w[i] = next;
    return Dots{{squared(next), dot_term(shadow[i], next)}};
  });
  space.reduce(second_half, SPARSA_KERNEL((Tfqmr<T> & c, Dots sums), {
    if (!is_finite(sums[0])) return c.abandon(Reason::diverged_nanorinf);
    // The rounding errors of w are then larger than the residual.
    if (squared(std::numeric_limits<Real<T>>::epsilon()) * real(sums[0]) > c.tau && c.tau > 0)
      return c.abandon(Reason::diverged_breakdown);
    c.rotate(real(sums[0]));
    c.beta = quotient<T>(sums[1], c.rho);
    c.rho = vanishes<T>(sums[1], c.shadow_norm * std::sqrt(real(sums[0]))) ? Wide<T>{} : sums[1];
  }));

  const auto advance = SPARSA_KERNEL((Cell i, const Tfqmr<T>& c), {
    x[i] += c.eta * d[i];
    u[i] = M[i] * w[i] + c.beta * u[i];
    v[i] = q[i] + c.beta * v[i];
    return gauge(i, c, r[i] = c.kept * r[i] + c.taken * w[i]);
  });
  space.reduce(advance, SPARSA_KERNEL((Tfqmr<T> & c, StepSums<T> sums), {
    if (c.close_step(sums) && c.rho == Wide<T>{}) c.abandon(Reason::diverged_breakdown);
  }));
}

}  // namespace

template <Scalar T>
KrylovMethod<T> tfqmr() {
  return {.vectors = 6, .preconditioned = 1, .start = start<T>, .step = step<T>};
}

SPARSA_INSTANTIATE(tfqmr);

}  // namespace sparsa::detail
