// Biconjugate gradients (Fletcher, 1976): CG's recurrences beside a shadow copy that uses A^H.
#include "krylov/space.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
struct BicgScalars {
  Wide<T> rho;    ///< shadow_r^H M r
  Wide<T> sigma;  ///< shadow_p^H A p
  Wide<T> old_rho;
};

template <Scalar T>
using Bicg = Column<BicgScalars<T>>;

template <Scalar T>
void start(const Space<T, Bicg<T>>& space) {
  const auto M = space.M;
  const auto r = space.r, p = space.vector(0), shadow_r = space.vector(2),
             shadow_p = space.vector(3);
  const auto z = space.precondition(Op::plain, r, 0),
             shadow_z = space.precondition(Op::adjoint, r, 1);
  const auto first_directions = SPARSA_KERNEL((Cell i, const Bicg<T>&), {
    shadow_r[i] = r[i];
    shadow_p[i] = conj(M[i]) * shadow_z[i];
    p[i] = M[i] * z[i];
    return dot_term(r[i], p[i]);
  });
  space.reduce(first_directions, SPARSA_KERNEL((Bicg<T> & c, Wide<T> rho), { c.rho = rho; }));
}

template <Scalar T>
void step(const Space<T, Bicg<T>>& space) {
  const auto M = space.M;
  const auto gauge = space.gauge;
  const auto x = space.x, r = space.r, p = space.vector(0), q = space.vector(1);
  const auto shadow_r = space.vector(2), shadow_p = space.vector(3), shadow_q = space.vector(4);

  space.multiply(Op::adjoint, shadow_p, shadow_q);
  space.multiply_and_dot(p, q, shadow_p, space.each(&Bicg<T>::sigma));

  const auto update_residuals = SPARSA_KERNEL((Cell i, const Bicg<T>& c), {
    Number<T> m = M[i], alpha = quotient<T>(c.rho, c.sigma);
    Number<T> next = r[i] - alpha * q[i];
    Number<T> shadow_next = shadow_r[i] - conj(alpha) * shadow_q[i];

    r[i] = next;
    shadow_r[i] = shadow_next;
    return gauge(i, c, next, dot_term(shadow_next, m * next));
  });
  space.reduce(update_residuals, SPARSA_KERNEL((Bicg<T> & c, StepSums<T> sums), {
    if (c.retire()) return;
    if (c.rho == Wide<T>{} || c.sigma == Wide<T>{}) return c.abandon(Reason::diverged_breakdown);
    c.old_rho = c.rho;
    c.rho = sums.dot;
    c.complete_step(sums);
  }));

  const auto z = space.precondition_and_dot(r, shadow_r, space.each(&Bicg<T>::rho));
  const auto shadow_z = space.precondition(Op::adjoint, shadow_r, 1);
  space.sweep(SPARSA_KERNEL((Cell i, const Bicg<T>& c), {
    Number<T> beta = narrow<T>(c.rho / c.old_rho), direction = p[i];
    Number<T> next = M[i] * z[i] + beta * direction;
    Number<T> shadow_next = conj(M[i]) * shadow_z[i] + conj(beta) * shadow_p[i];
    x[i] += narrow<T>(c.old_rho / c.sigma) * direction;
    p[i] = next;
    shadow_p[i] = shadow_next;
  }));
}

}  // namespace

template <Scalar T>
KrylovMethod<T> bicg() {
  return {.vectors = 5, .preconditioned = 2, .start = start<T>, .step = step<T>};
}

SPARSA_INSTANTIATE(bicg);

}  // namespace sparsa::detail
