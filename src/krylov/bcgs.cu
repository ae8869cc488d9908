// BiCGStab (van der Vorst, 1992), preconditioned on the right.
//
// With a diagonal M a step is five kernels, and besides the two multiplies moves 22 vectors: M r is
// stored in place of r, and the next rho comes from the same pass as omega.
#include "krylov/space.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
struct BcgsScalars {
  Wide<T> rho;    ///< shadow^H r
  Wide<T> sigma;  ///< shadow^H v
  Number<T> alpha;
  Number<T> beta;
  Number<T> omega;
  double shadow_norm;
};

template <Scalar T>
using Bcgs = Column<BcgsScalars<T>>;

template <Scalar T>
void start(const Space<T, Bcgs<T>>& space) {
  const auto M = space.M;
  const auto u = space.r, shadow = space.vector(0), p = space.vector(1);
  const auto first_direction = SPARSA_KERNEL((Cell i, const Bcgs<T>&), {
    Number<T> r = u[i], scaled = M[i] * r;
    shadow[i] = r;
    p[i] = u[i] = scaled;
    return squared(r);
  });
  space.reduce(first_direction, SPARSA_KERNEL((Bcgs<T> & c, double squares), {
    c.rho = squares;
    c.shadow_norm = std::sqrt(squares);
  }));
}

template <Scalar T>
void step(const Space<T, Bcgs<T>>& space) {
  using Dots = Several<Wide<T>, 5>;
  const auto M = space.M;
  const auto gauge = space.gauge;
  const auto x = space.x, u = space.r, shadow = space.vector(0), p = space.vector(1);
  const auto v = space.vector(2), t = space.vector(3);

  const auto y = space.precondition(Op::plain, p, 0);
  space.multiply_and_dot(y, v, shadow, space.each(&Bcgs<T>::sigma));
  space.sweep(SPARSA_KERNEL(
      (Cell i, const Bcgs<T>& c), { u[i] -= quotient<T>(c.rho, c.sigma) * (M[i] * v[i]); }));

  const auto z = space.precondition(Op::plain, u, 1);
  space.multiply(Op::plain, z, t);
  const auto dots = SPARSA_KERNEL((Cell i, const Bcgs<T>&), {
    Number<T> s = u[i] / M[i];
    return Dots{{squared(s), squared(t[i]), dot_term(t[i], s), dot_term(shadow[i], s),
        dot_term(shadow[i], t[i])}};
  });
  space.reduce(dots, SPARSA_KERNEL((Bcgs<T> & c, Dots sums), {
    const auto [s_s, t_t, t_s, shadow_s, shadow_t] = sums.of;
    if (c.sigma == Wide<T>{}) return c.abandon(Reason::diverged_breakdown);
    if (c.rejects(std::sqrt(real(s_s)))) return;
    c.alpha = quotient<T>(c.rho, c.sigma);
    c.omega = quotient<T>(t_s, t_t);
    c.rho = shadow_s - widen(c.omega) * shadow_t;
    c.beta = quotient<T>(c.rho, c.sigma * widen(c.omega));
  }));

  const auto advance = SPARSA_KERNEL((Cell i, const Bcgs<T>& c), {
    Number<T> m = M[i], next = u[i] - c.omega * (m * t[i]);
    Number<T> direction = next + c.beta * (p[i] - c.omega * (m * v[i]));
    x[i] += c.alpha * y[i] + c.omega * z[i];
    u[i] = next;
    p[i] = direction;
    return gauge(i, c, next / m);
  });
  space.reduce(advance, SPARSA_KERNEL((Bcgs<T> & c, StepSums<T> sums), {
    if (!c.close_step(sums)) return;
    if (c.omega == Number<T>{} || vanishes<T>(c.rho, c.shadow_norm * std::sqrt(sums.squares)))
      c.abandon(Reason::diverged_breakdown);
  }));
}

}  // namespace

template <Scalar T>
KrylovMethod<T> bcgs() {
  return {.vectors = 4, .preconditioned = 2, .start = start<T>, .step = step<T>};
}

SPARSA_INSTANTIATE(bcgs);

}  // namespace sparsa::detail
