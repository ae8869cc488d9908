// Richardson's and Chebyshev's iterations (Saad, Iterative Methods, algorithm 12.1), which take no
// dot product but that of the stopping test. Chebyshev's on an interval of no width is
// Richardson's.
#include "krylov/compositions.hpp"
#include "krylov/estimates.hpp"
#include "krylov/space.hpp"

namespace sparsa::detail {
namespace {

struct ChebyshevScalars {
  double centre;
  double radius;
  double of_z;  ///< The next d is this times M r, and
  double of_d;  ///< this times the last one.
};

using Chebyshev = Column<ChebyshevScalars>;

template <Scalar T>
void start(const Space<T, Chebyshev>& space, Interval eigenvalues) {
  space.clear(0, 1);
  space.update(SPARSA_KERNEL((Chebyshev & c), {
    c.centre = (eigenvalues.high + eigenvalues.low) / 2;
    c.radius = (eigenvalues.high - eigenvalues.low) / 2;
    c.of_z = 1 / c.centre;
    c.of_d = 0;
    if (c.centre == 0) c.abandon(Reason::diverged_breakdown);
  }));
}

template <Scalar T>
void step(const Space<T, Chebyshev>& space) {
  using R = Real<T>;
  const auto M = space.M;
  const auto gauge = space.gauge;
  const auto x = space.x, r = space.r, d = space.vector(0), q = space.vector(1);

  const auto z = space.precondition(Op::plain, r);
  space.sweep(SPARSA_KERNEL((Cell i, const Chebyshev& c),
      { d[i] = static_cast<R>(c.of_z) * (M[i] * z[i]) + static_cast<R>(c.of_d) * d[i]; }));

  space.multiply(Op::plain, d, q);
  const auto advance = SPARSA_KERNEL((Cell i, const Chebyshev& c), {
    x[i] += d[i];
    return gauge(i, c, r[i] -= q[i]);
  });
  space.reduce(advance, SPARSA_KERNEL((Chebyshev & c, StepSums<T> sums), {
    // The book's rho, the ratio of successive polynomials at the origin.
    const double rho = c.radius * c.of_z / (c.verdict.round.steps() == 0 ? 1 : 2);
    c.of_z = 2 / (2 * c.centre - c.radius * rho);
    c.of_d = rho * c.radius * c.of_z / 2;
    c.close_step(sums);
  }));
}

}  // namespace

template <Scalar T>
KrylovMethod<T> chebyshev(std::optional<Interval> eigenvalues) {
  const auto interval = std::make_shared<Interval>(eigenvalues.value_or(Interval{}));
  const auto estimate = [interval](const Workspace<T>& space) {
    const DiagonalOperator<T> diagonal(space.device, space.shape.rows, space.M);
    const Composition<T> preconditioned(space.general != nullptr ? *space.general : diagonal,
        *space.A, space.device, space.shape.rows);
    const double size =
        estimate_infinity_norm(preconditioned, space.device, space.ranks, space.shape);
    // PETSc's steps and margins.
    const double outermost =
        estimate_spectrum(preconditioned, space.device, space.ranks, space.shape.rows, 10, size)
            .outermost;
    *interval = {0.1 * outermost, 1.1 * outermost};
  };
  return {.vectors = 2,
      .preconditioned = 1,
      .start = [interval](const Workspace<T>& space) { start<T>(space, *interval); },
      .step = step<T>,
      .study = eigenvalues ? typename KrylovMethod<T>::Part() : estimate};
}

template <Scalar T>
KrylovMethod<T> richardson(double scale) {
  return chebyshev<T>(Interval{1 / scale, 1 / scale});
}

SPARSA_INSTANTIATE(chebyshev);
SPARSA_INSTANTIATE(richardson);

}  // namespace sparsa::detail
