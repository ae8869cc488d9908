// One step of CG with Jacobi's preconditioner, and whole solves. b is A times a random vector.
#pragma once

#include <algorithm>

#include "measure/subject.hpp"
#include "sparsa/matrix_ops.hpp"
#include "sparsa/solver.hpp"

namespace sparsa::bench {

inline Options cg_options(CgSettings settings) {
  return {.method = Method::cg,
      .preconditioner = Preconditioner::jacobi,
      .rtol = settings.rtol,
      .max_iterations = settings.max_iterations,
      .norm_type = NormType::unpreconditioned};
}

enum class Timed : std::uint8_t { no, yes };

template <Scalar T>
PeerSolve<T> solve_with_peer(Subject<T>& subject, const Routine<T>& preconditioner,
    const Vector<T>& b, CgSettings settings, Timed timed) {
  const SolveRoutine<T> routine =
      subject.peer->cg(subject.csr_product().routine, preconditioner, settings);
  int iterations = 0;
  PeerTimes times;
  Vector<T> x = run_peer(routine, b, b.rows(), [&](const std::function<int()>& solve) {
    iterations = solve();
    if (timed == Timed::yes && !routine.name.empty()) {
      times[routine.name] = time_repeated(b.device(), solve);
    }
  });
  return {std::move(x), iterations, times};
}

/// Iterates of an ill-conditioned matrix drift apart by rounding, so only early ones are compared.
template <Scalar T>
double early_iterate_error(Subject<T>& subject, const Vector<T>& b, CgSettings settings) {
  settings.max_iterations = std::min(settings.max_iterations, 5);
  Vector<T> x = poisoned<T>(b.rows(), b.device());
  settings.max_iterations = Solver(subject.A, cg_options(settings)).solve(b, x).iterations;
  return relative_difference(x.to_host(),
      solve_with_peer(subject, subject.peer->jacobi(), b, settings, Timed::no).x.to_host());
}

/// Seconds a step, from whole solves of at most `steps`. They end sooner if the residual would
/// reach rounding level, past which both sides would work on numbers that underflow.
template <Scalar T>
Measurement measure_cg_step(Subject<T>& subject, int steps, Scalars scalars) {
  const Vector<T> b(subject.csr_product().y, subject.device());
  steps = solve_with_peer(subject, subject.peer->jacobi(), b, {steps, epsilon<T>}, Timed::no)
              .iterations;

  Solver solver(subject.A, cg_options({steps}));
  Vector<T> x = subject.A.right_vector();
  Report report;
  const double seconds = time_repeated(b.device(), [&] { report = solver.solve(b, x); });
  if (report.iterations == 0) fail("CG took no step: {}", name(report.reason));

  const CgSettings settings{.max_iterations = report.iterations, .scalars = scalars};
  PeerSolve<T> peer = solve_with_peer(subject, subject.peer->jacobi(), b, settings, Timed::yes);
  for (auto& [routine, peer_seconds] : peer.times) peer_seconds /= peer.iterations;
  return {.seconds = seconds / report.iterations,
      .peers = peer.times,
      .error = early_iterate_error(subject, b, settings),
      .error_limit = 10 * std::sqrt(epsilon<T>),
      .layout = plan_info(subject.A).description,
      .counts = {{"iterations", report.iterations}}};
}

template <Scalar T>
CgSettings whole_solve() {
  return {.max_iterations = Options{}.max_iterations,
      .rtol = sizeof(Real<T>) == sizeof(double) ? 1e-8 : 1e-5};
}

/// The time includes making the solver and planning the multiply. Leaves the solution in x.
template <Scalar T>
Measurement time_solve(
    Subject<T>& subject, const Options& options, const Vector<T>& b, Vector<T>& x) {
  std::optional<Matrix<T>> fresh;
  std::optional<Solver<T>> solver;
  Report report;
  const auto reset = [&] {
    solver.reset();
    fresh = copy(subject.A);
  };
  const double seconds =
      time_afresh(b.device(), reset, [&] { report = solver.emplace(*fresh, options).solve(b, x); });
  if (!report.converged()) fail("{} after {} steps", name(report.reason), report.iterations);
  return {.seconds = seconds,
      .error_limit = 10 * whole_solve<T>().rtol,
      .layout = plan_info(subject.A).description,
      .figures = {{"setup_seconds", report.setup_seconds}},
      .counts = {{"iterations", report.iterations}}};
}

/// With no peer. The error is the residual, by the peer's product.
template <Scalar T>
Measurement measure_solve(Subject<T>& subject, Method method, Preconditioner preconditioner) {
  Options options = cg_options(whole_solve<T>());
  options.method = method;
  options.preconditioner = preconditioner;
  const Vector<T> b(subject.csr_product().y, subject.device());
  Vector<T> x = poisoned<T>(b.rows(), b.device());
  Measurement measured = time_solve(subject, options, b, x);
  measured.error = relative_difference(subject.peer_product(x).to_host(), subject.csr_product().y);
  return measured;
}

/// A solver's set-up after new values, beside its first one.
template <Scalar T>
Measurement measure_amg_refresh(Subject<T>& subject) {
  Options options = cg_options(whole_solve<T>());
  if (!is_hermitian(subject.A, 4 * epsilon<T>)) options.method = Method::gmres;
  options.preconditioner = Preconditioner::gamg;
  const Vector<T> b(subject.csr_product().y, subject.device());
  Vector<T> x = poisoned<T>(b.rows(), b.device());
  std::array<std::array<double, 3>, 2> seconds{};
  for (std::size_t sample = 0; sample < seconds[0].size(); ++sample) {
    Matrix<T> A = copy(subject.A);
    scale(A, 3);
    Solver solver(A, options);
    seconds[0][sample] = solver.solve(b, x).setup_seconds;
    A.set_values(subject.A);
    seconds[1][sample] = solver.solve(b, x).setup_seconds;
  }
  for (auto& samples : seconds) std::ranges::sort(samples);
  return {.seconds = seconds[1][1],
      .peers = {{"Sparsa, from scratch", seconds[0][1]}},
      .error = relative_difference(subject.peer_product(x).to_host(), subject.csr_product().y),
      .error_limit = 10 * whole_solve<T>().rtol};
}

/// The tolerance bounds the residuals and not the solutions, so the error compares A x.
template <Scalar T>
Measurement measure_cg_solve(
    Subject<T>& subject, const Options& options, const PeerSolve<T>& peer) {
  const Vector<T> b(subject.csr_product().y, subject.device());
  Vector<T> x = poisoned<T>(b.rows(), b.device());
  Measurement measured = time_solve(subject, options, b, x);
  measured.peers = peer.times;
  measured.error = relative_difference(
      subject.peer_product(x).to_host(), subject.peer_product(peer.x).to_host());
  measured.counts["peer_iterations"] = peer.iterations;
  return measured;
}

/// Eight right-hand sides at once, beside Sparsa's own solves of each. Neither includes set-up.
template <Scalar T>
Measurement measure_block_solve(Subject<T>& subject) {
  constexpr Offset columns = 8;
  const Matrix<T>& A = subject.A;
  Options options = cg_options(whole_solve<T>());
  options.preconditioner = Preconditioner::icc;
  Solver solver(A, options);
  Vector<T> B = A.left_vector(columns);
  multiply(A, random_vector<T>(B.shape(), A.device()), B);
  const auto solve = [&](const Vector<T>& b, Vector<T>& x) {
    if (const Report report = solver.solve(b, x); !report.converged())
      fail("{}", name(report.reason));
  };
  Vector<T> together = A.right_vector(columns);
  const double seconds = time_afresh(A.device(), [] {}, [&] { solve(B, together); });

  Vector<T> apart = A.right_vector(columns);
  const double one_by_one = time_afresh(
      A.device(), [] {},
      [&] {
        const auto b = B.update(Side::device);
        const auto x = apart.update(Side::device);
        for (Offset j = 0; j < columns; ++j) {
          const auto column = [&](std::span<T> all) {
            return Vector<T>::wrap({A.rows(), 1}, all.subspan(j * A.rows(), A.rows()), A.device());
          };
          Vector<T> solution = column(x);
          solve(column(b), solution);
        }
      });
  Vector<T> image = A.left_vector(columns);
  multiply(A, together, image);
  return {.seconds = seconds,
      .peers = {{"Sparsa, one by one", one_by_one}},
      .error = relative_difference(image.to_host(), B.to_host()),
      .error_limit = 10 * whole_solve<T>().rtol};
}

/// The peer's set-up is free.
template <Scalar T>
Measurement measure_cg_jacobi_solve(Subject<T>& subject) {
  const Vector<T> b(subject.csr_product().y, subject.device());
  return measure_cg_solve(subject, cg_options(whole_solve<T>()),
      solve_with_peer(subject, subject.peer->jacobi(), b, whole_solve<T>(), Timed::yes));
}

/// The peer's time includes making its factor, which is in natural order whatever Sparsa's is.
template <Scalar T>
Measurement measure_cg_icc_solve(Subject<T>& subject, Ordering ordering) {
  std::optional<PeerSolve<T>>& peer = subject.peer_icc_solve;
  if (!peer) {
    PeerFactor<T>& factor = subject.peer_factor(Factorization::icc);
    const PeerTimes& set_up = factor.set_up();
    const Vector<T> b(subject.csr_product().y, subject.device());
    peer = solve_with_peer(subject, factor.solve().routine, b, whole_solve<T>(), Timed::yes);
    peer->times = in_turn(set_up, peer->times);
  }
  Options options = cg_options(whole_solve<T>());
  options.preconditioner = Preconditioner::icc;
  options.factor.ordering = ordering;
  return measure_cg_solve(subject, options, *peer);
}

}  // namespace sparsa::bench
