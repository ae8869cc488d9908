// Conjugate gradients for Hermitian definite A (Hestenes and Stiefel, 1952).
//
// With a diagonal M a step is three kernels. Besides the multiply it moves nine vectors: x is
// updated along with p, which is read then anyway, and s = M r is stored in place of r.
#include "krylov/space.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
struct CgScalars {
  Wide<T> rho;    ///< r^H M r
  Wide<T> sigma;  ///< p^H A p
  Wide<T> old_rho;
  Wide<T> old_sigma;
};

template <Scalar T>
using Cg = Column<CgScalars<T>>;

template <Scalar T>
SPARSA_SHARED Real<T> real_quotient(Wide<T> a, Wide<T> b) {
  return static_cast<Real<T>>(real(a) / real(b));
}

/// A definite matrix of either sign never changes the sign of a quadratic form.
template <class W>
SPARSA_SHARED bool indefinite(W now, W before) {
  return real(now) == 0 || (real(now) < 0 && real(before) > 0) ||
         (real(now) > 0 && real(before) < 0);
}

template <Scalar T>
void start(const Space<T, Cg<T>>& space) {
  const auto M = space.M;
  const auto s = space.r, p = space.vector(0);
  const auto scale_residual = SPARSA_KERNEL((Cell i, const Cg<T>&), {
    Number<T> r = s[i];
    return dot_term(r, s[i] = real(M[i]) * r);
  });
  space.reduce(scale_residual, SPARSA_KERNEL((Cg<T> & c, Wide<T> rho), {
    c.rho = rho;
    c.old_rho = c.old_sigma = 0;
  }));
  const auto z = space.precondition_and_dot(s, s, space.each(&Cg<T>::rho));
  space.sweep(SPARSA_KERNEL((Cell i, const Cg<T>&), { p[i] = z[i]; }));
}

template <Scalar T>
void step(const Space<T, Cg<T>>& space) {
  const auto M = space.M;
  const auto gauge = space.gauge;
  const auto x = space.x, s = space.r, p = space.vector(0), q = space.vector(1);

  space.multiply_and_dot(p, q, p, space.each(&Cg<T>::sigma));

  const auto update_residual = SPARSA_KERNEL((Cell i, const Cg<T>& c), {
    const Real<T> m = real(M[i]), alpha = real_quotient<T>(c.rho, c.sigma);
    Number<T> next = s[i] - alpha * (m * q[i]), r = (1 / m) * next;
    s[i] = next;
    return gauge(i, c, r, dot_term(r, next));
  });
  space.reduce(update_residual, SPARSA_KERNEL((Cg<T> & c, StepSums<T> sums), {
    if (c.retire()) return;
    if (indefinite(c.rho, c.old_rho)) return c.abandon(Reason::diverged_indefinite_pc);
    if (indefinite(c.sigma, c.old_sigma)) return c.abandon(Reason::diverged_indefinite_mat);
    c.old_sigma = c.sigma;
    c.old_rho = c.rho;
    c.rho = sums.dot;
    c.complete_step(sums);
  }));

  const auto z = space.precondition_and_dot(s, s, space.each(&Cg<T>::rho));
  space.sweep(SPARSA_KERNEL((Cell i, const Cg<T>& c), {
    const Real<T> alpha = real_quotient<T>(c.old_rho, c.sigma),
                  beta = real_quotient<T>(c.rho, c.old_rho);
    Number<T> next = z[i] + beta * p[i];
    x[i] += alpha * p[i];
    p[i] = next;
  }));
}

}  // namespace

template <Scalar T>
KrylovMethod<T> cg() {
  return {.vectors = 2, .preconditioned = 1, .start = start<T>, .step = step<T>};
}

SPARSA_INSTANTIATE(cg);

}  // namespace sparsa::detail
