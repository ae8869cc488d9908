// LSQR (Paige and Saunders, 1982): the least-squares solution of A M y = r, with x = M y.
//
// The bidiagonalisation's u and v are stored without their normalisations, 1 / beta and 1 / alpha.
#include "krylov/space.hpp"

namespace sparsa::detail {
namespace {

struct LsqrScalars {
  double alpha;
  double beta;
  double first_alpha;
  double rho_bar;
  double phi_bar;  ///< |r|
  double length;   ///< Of the step along w.
  double carry;    ///< What the next w keeps of this one.
};

using Lsqr = Column<LsqrScalars>;

template <Scalar T>
SPARSA_SHARED Real<T> over(double a, double b) {
  return static_cast<Real<T>>(b == 0 ? 0 : a / b);
}

SPARSA_SHARED void begin(Lsqr& c) {
  if (c.alpha == 0) return c.abandon(Reason::diverged_breakdown);
  c.first_alpha = c.rho_bar = c.alpha;
  c.phi_bar = c.beta;
  c.length = c.carry = 0;
  c.verdict.round.measure_by(c.beta);
}

/// Extends the QR factors of the bidiagonal matrix, which give |r| and |(A M)^H r| / |r|.
SPARSA_SHARED void rotate(Lsqr& c) {
  const double rho = std::hypot(c.rho_bar, c.beta);
  if (!is_finite(rho + c.alpha)) return c.abandon(Reason::diverged_nanorinf);
  const double cosine = c.rho_bar / rho, sine = c.beta / rho;
  c.length = cosine * c.phi_bar / rho;
  c.carry = -sine * c.alpha / rho;
  c.rho_bar = -cosine * c.alpha;
  c.phi_bar *= sine;
  c.complete_step(c.phi_bar, 0, std::fabs(c.rho_bar) / c.first_alpha);
}

/// From a new u to a new v, z = M v, x and w. The first time, there is nothing to rotate.
template <Scalar T>
void turn(const Space<T, Lsqr>& space) {
  using R = Real<T>;
  const auto M = space.M;
  const auto x = space.x, v = space.vector(0), w = space.vector(1), z = space.vector(2);

  space.multiply(Op::adjoint, space.r, space.vector(3));
  const auto p = space.precondition(Op::adjoint, space.vector(3));
  const auto next_v = SPARSA_KERNEL((Cell i, const Lsqr& c), {
    return squared(
        v[i] = over<T>(1, c.beta) * (conj(M[i]) * p[i]) - over<T>(c.beta, c.alpha) * v[i]);
  });
  space.unknowns().reduce(next_v, SPARSA_KERNEL((Lsqr & c, double squares), {
    const bool is_first = std::exchange(c.alpha, std::sqrt(squares)) == 0;
    is_first ? begin(c) : rotate(c);
  }));

  const auto y = space.precondition(Op::plain, v);
  space.unknowns().sweep(SPARSA_KERNEL((Cell i, const Lsqr& c), {
    Number<T> direction = w[i], next = over<T>(1, c.alpha) * (M[i] * y[i]);
    x[i] += static_cast<R>(c.length) * direction;
    z[i] = next;
    w[i] = next + static_cast<R>(c.carry) * direction;
  }));
}

template <Scalar T>
void start(const Space<T, Lsqr>& space) {
  const auto u = space.r;
  space.clear(0, 2);
  space.reduce(SPARSA_KERNEL((Cell i, const Lsqr&), { return squared(u[i]); }),
      SPARSA_KERNEL((Lsqr & c, double squares), {
        c.alpha = 0;
        c.beta = std::sqrt(squares);
      }));
  turn(space);
}

template <Scalar T>
void step(const Space<T, Lsqr>& space) {
  const auto u = space.r, q = space.vector(3);
  space.multiply(Op::plain, space.vector(2), q);
  const auto next_u = SPARSA_KERNEL(
      (Cell i, const Lsqr& c), { return squared(u[i] = q[i] - over<T>(c.alpha, c.beta) * u[i]); });
  space.reduce(next_u, SPARSA_KERNEL((Lsqr & c, double squares), {
    if (!c.retire()) c.beta = std::sqrt(squares);
  }));
  turn(space);
}

}  // namespace

template <Scalar T>
KrylovMethod<T> lsqr() {
  return {.vectors = 4, .preconditioned = 1, .start = start<T>, .step = step<T>};
}

SPARSA_INSTANTIATE(lsqr);

}  // namespace sparsa::detail
