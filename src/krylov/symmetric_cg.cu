// Conjugate orthogonal CG for complex symmetric A and M (van der Vorst and Melissen, 1990): CG with
// dot products that do not conjugate, or BiCG whose shadow is the conjugate and so costs nothing.
#include "krylov/space.hpp"

namespace sparsa::detail {
namespace {

using Sum = Complex<double>;

struct CocgScalars {
  Sum rho;  ///< r^T M r
  Sum alpha;
  Sum beta;
};

using Cocg = Column<CocgScalars>;

/// Turns the residual into the next direction.
template <Scalar T>
void turn(const Space<T, Cocg>& space) {
  const auto M = space.M;
  const auto r = space.r, p = space.vector(0), z = space.precondition(Op::plain, r);
  const auto form =
      SPARSA_KERNEL((Cell i, const Cocg&), { return widen(r[i]) * widen(M[i] * z[i]); });
  space.reduce(form, SPARSA_KERNEL((Cocg & c, Sum rho), {
    if (rho == Sum{}) return c.abandon(Reason::diverged_breakdown);
    c.beta = c.verdict.round.steps() == 0 ? 0 : rho / c.rho;
    c.rho = rho;
  }));
  space.sweep(
      SPARSA_KERNEL((Cell i, const Cocg& c), { p[i] = M[i] * z[i] + narrow<T>(c.beta) * p[i]; }));
}

template <Scalar T>
void start(const Space<T, Cocg>& space) {
  space.clear(0, 1);
}

template <Scalar T>
void step(const Space<T, Cocg>& space) {
  const auto gauge = space.gauge;
  const auto x = space.x, r = space.r, p = space.vector(0), q = space.vector(1);

  turn(space);
  space.multiply(Op::plain, p, q);
  const auto form = SPARSA_KERNEL((Cell i, const Cocg&), { return widen(p[i]) * widen(q[i]); });
  space.reduce(form, SPARSA_KERNEL((Cocg & c, Sum sigma), {
    if (sigma == Sum{}) return c.abandon(Reason::diverged_breakdown);
    c.alpha = c.rho / sigma;
  }));

  const auto advance = SPARSA_KERNEL((Cell i, const Cocg& c), {
    Number<T> alpha = narrow<T>(c.alpha), next = r[i] - alpha * q[i];
    x[i] += alpha * p[i];
    return gauge(i, c, r[i] = next);
  });
  space.reduce(advance, SPARSA_KERNEL((Cocg & c, StepSums<T> sums), { c.close_step(sums); }));
}

}  // namespace

template <Scalar T>
KrylovMethod<T> symmetric_cg() {
  return {.vectors = 2, .preconditioned = 1, .start = start<T>, .step = step<T>};
}

template KrylovMethod<std::complex<float>> symmetric_cg();
template KrylovMethod<std::complex<double>> symmetric_cg();

}  // namespace sparsa::detail
