// What the theory says of each method.
#include "solver/systems.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/multiply.hpp"
#include "support/factoring.hpp"

namespace sparsa::test {
namespace {

using enum Preconditioner;

SCALAR_TEST(Methods, EachSolvesRandomSystemsHoweverTheyAreGiven) {
  for_seeds([&](Random& random) {
    const Offset n = uniform(random, 1, 70);
    const Model hermitian = dominant<T>(random, n, Op::adjoint);
    const Model general = dominant<T>(random, n, Op::plain);
    for (const Method method : iterative_methods) {
      const Model& model = needs_hermitian(method) ? hermitian : general;
      const Op op = any_of(random, all_ops);
      const Offset columns = uniform(random, 0, 1) == 0 ? 1 : uniform(random, 2, 10);
      const bool has_sides = method != Method::fgmres && method != Method::lsqr;
      const Options options{.method = method,
          .preconditioner = any_of(
              random, std::array{jacobi, sor, ilu, method == Method::richardson ? jacobi : none}),
          .side = has_sides && uniform(random, 0, 1) == 0 ? PcSide::left : PcSide::right,
          .gmres = {static_cast<int>(uniform(random, 2, 20)),
              static_cast<Refinement>(uniform(random, 0, 2))},
          .initial_guess_nonzero = uniform(random, 0, 1) == 1};
      SCOPED_TRACE(testing::Message() << name(method) << " " << name(options.preconditioner));
      const Matrix<T> A = matrix_of<T>(model, device);
      const Values b = random_values<T>(random, n * columns);
      Vector<T> x = vector_of<T>(random_values<T>(random, n * columns), device, columns);
      const Report report = Solver<T>({A, op}, options).solve(vector_of<T>(b, device, columns), x);
      EXPECT_LE(report.reason, Reason::converged_rtol) << name(report.reason);
      EXPECT_LE(report.relative_residual, default_rtol<T>);
      EXPECT_LE(relative_error(model.under(op).times(values_of(x)), b),
          report.relative_residual + 20 * epsilon<T>);
    }
  });
}

DEVICE_TEST(Methods, AStepForEachDistinctEigenvalueIsEnough) {
  Model model{{90, 90}};
  for (Offset i = 0; i < 90; ++i) model.entries[{i, i}] = std::array{-3, 1, 2, 7}[i % 4];
  for (const Method method : iterative_methods) {
    if (method == Method::cg || method == Method::chebyshev || method == Method::richardson)
      continue;
    const Report report =
        solve<T>(model, Values(90, 1), device, {.method = method, .preconditioner = none}).report;
    EXPECT_TRUE(report.converged()) << name(method);
    EXPECT_EQ(report.iterations, 4) << name(method);
  }
}

SCALAR_TEST(Methods, EachOnesOwnResidualIsTheTrueOneAtEveryStep) {
  Random random(1);
  for (const Method method : iterative_methods) {
    const Model model = dominant<T>(random, 40, needs_hermitian(method) ? Op::adjoint : Op::plain);
    const Values b = random_values<T>(random, 40);
    for (const Preconditioner kind : {jacobi, sor}) {
      Options options{
          .method = method, .preconditioner = kind, .rtol = 1e-3, .gmres = {3}, .history = true};
      const std::vector<double> history = solve<T>(model, b, device, options).report.history;
      ASSERT_GT(history.size(), 2);
      for (std::size_t step = 1; step < history.size(); ++step) {
        options.max_iterations = static_cast<int>(step);
        const double truth = relative_error(model.times(solve<T>(model, b, device, options).x), b);
        EXPECT_NEAR(history[step] / history[0], truth, 100 * epsilon<T>)
            << name(method) << " " << step;
      }
    }
  }
}

DEVICE_TEST(Methods, GmresOnALargeBasisKeepsPetscsStepsAndReachesFullPrecision) {
  const Matrix<T> A = generate<T>("convection3d:32", device);
  Vector<T> b = A.left_vector();
  Vector<T> x = A.right_vector();
  multiply(A, random_vector<T>(x.shape(), device), b);
  Solver solver(
      A, {.method = Method::gmres, .norm_type = NormType::unpreconditioned, .history = true});
  const Report report = solver.solve(b, x);
  EXPECT_EQ(report.iterations, 130);
  EXPECT_NEAR(report.history.back() / report.history.front(), report.relative_residual,
      1e-3 * report.relative_residual);
  EXPECT_TRUE(solver.solve(b, x, 1e-14).converged());
}

COMPLEX_TEST(Methods, MinresAndFullGmresFindTheSameLeastResiduals) {
  Random random(2);
  Model model = dominant<T>(random, 60, Op::adjoint);
  for (Offset i = 0; i < 60; i += 3) model.entries[{i, i}] *= -1;
  const Values b = random_values<T>(random, 60);
  const auto history = [&](Method method) {
    const Options options{
        .method = method, .preconditioner = none, .max_iterations = 12, .history = true};
    return solve<T>(model, b, device, options).report.history;
  };
  EXPECT_THAT(history(Method::minres),
      testing::Pointwise(testing::DoubleNear(1e4 * epsilon<T>), history(Method::gmres)));
  const Report automatic = solve<T>(model, b, device, {.preconditioner = jacobi}).report;
  EXPECT_EQ(automatic.method, Method::minres);
  EXPECT_TRUE(automatic.converged());
}

DEVICE_TEST(Methods, GmresKeepsItsBasisOrthogonalWhereOnePassDoesNot) {
  // Twelve eigenvalues from 1 to 1e11, each five times.
  Model model{{60, 60}};
  for (Offset i = 0; i < 60; ++i) model.entries[{i, i}] = std::pow(10.0, i % 12);
  const auto steps = [&](Refinement when) {
    return solve<T>(model, Values(60, 1), device,
        {.method = Method::gmres,
            .preconditioner = none,
            .rtol = 1e-4,
            .norm_type = NormType::unpreconditioned,
            .gmres = {60, when}})
        .report.iterations;
  };
  EXPECT_LE(steps(Refinement::if_needed), steps(Refinement::always) + 2);
  EXPECT_GT(steps(Refinement::never), 60);
}

DEVICE_TEST(Methods, GmresAllocatesNoMoreOfABasisThanItMayUse) {
  const Matrix<T> A = generate<T>("diffusion3d:20", device);
  const Vector<T> b = random_vector<T>({A.rows(), 1}, device);
  Vector<T> x = A.right_vector();
  prepare(A);
  const std::size_t before = device.memory_use().bytes;
  Solver solver(A, {.method = Method::gmres, .max_iterations = 10, .gmres = {1'000'000}});
  EXPECT_EQ(solver.solve(b, x).iterations, 10);
  EXPECT_LT(device.memory_use().bytes - before, 20 * sizeof(T) * A.rows());
}

COMPLEX_TEST(Methods, SymmetricCgIsBicgWithTheConjugateForAShadow) {
  Random random(3);
  Model model = Model::laplacian(50);
  for (Offset i = 0; i < 50; ++i) model.entries[{i, i}] += Value(-0.5, 1 + i % 3);
  const Values real_b = random_values<Real<T>>(random, 50);
  for (const Preconditioner kind : {none, jacobi, sor}) {
    const Solved got = solve<T>(model, real_b, device,
        {.method = Method::cg, .preconditioner = kind, .cg_type = CgType::symmetric});
    EXPECT_LE(relative_error(model.times(got.x), real_b), default_rtol<T>);
    EXPECT_NEAR(got.report.iterations,
        solve<T>(model, real_b, device, {.method = Method::bicg, .preconditioner = kind})
            .report.iterations,
        1);
  }
  EXPECT_THAT(solve<T>(model, real_b, device, {.method = Method::cg}).report.failure,
      testing::HasSubstr("-ksp_cg_type symmetric"));
}

DEVICE_TEST(Methods, ChebyshevAndRichardsonDampAnEigenvectorByTheirPolynomials) {
  const Model model = Model::dense({{1, 0}, {0, 4}});
  const auto after_five = [&](const std::string& text) {
    return solve<T>(model, {1, 0}, device, Options::parse("-pc_type none -ksp_max_it 5 " + text))
        .report.relative_residual;
  };
  EXPECT_NEAR(after_five("-ksp_type chebyshev -ksp_chebyshev_eigenvalues 1,4"),
      1 / std::cosh(5 * std::acosh(5.0 / 3)), 1e-15);
  EXPECT_NEAR(
      after_five("-ksp_type richardson -ksp_richardson_scale 0.25"), std::pow(0.75, 5), 1e-15);
  // The estimated interval is [0.4, 4.4].
  EXPECT_NEAR(after_five("-ksp_type chebyshev"),
      std::abs(std::cos(5 * std::acos(0.7))) / std::cosh(5 * std::acosh(1.2)), 1e-5);
}

DEVICE_TEST(Methods, ChebyshevFollowsTheSpectrumOfNewValues) {
  Model model = shifted(Model::laplacian(50), 1);
  Matrix<T> A = matrix_of<T>(model, device);
  Solver solver(A, {.method = Method::chebyshev, .preconditioner = none});
  const Vector<T> b = vector_of<T>(Values(50, 1), device);
  Vector<T> x = A.right_vector();
  const int steps = solver.solve(b, x).iterations;
  for (auto& entry : model.entries) entry.second *= -64;
  overwrite(A, model);
  const Report report = solver.solve(b, x);
  EXPECT_TRUE(report.converged());
  EXPECT_EQ(report.iterations, steps);
}

SCALAR_TEST(Lsqr, LeavesAResidualOrthogonalToTheColumns) {
  for_seeds([&](Random& random) {
    const Offset n = uniform(random, 1, 30);
    Model model = dominant<T>(random, n, Op::plain);
    model.shape.rows += uniform(random, 1, 40);
    for (const Value value : random_values<T>(random, 2 * n))
      model.entries[{uniform(random, n, model.shape.rows - 1), uniform(random, 0, n - 1)}] = value;
    const Op op = any_of(random, all_ops);
    const Matrix<T> A = matrix_of<T>(model.under(op), device);
    const Offset columns = uniform(random, 1, 3);
    const Values b = random_values<T>(random, model.shape.rows * columns);
    Vector<T> x({n, columns}, device);
    const Options options{.preconditioner = any_of(random, std::array{automatic, jacobi})};
    const Report report = Solver<T>({A, op}, options).solve(vector_of<T>(b, device, columns), x);
    EXPECT_EQ(report.method, Method::lsqr);
    EXPECT_TRUE(report.converged()) << name(report.reason);
    const Model adjoint = model.under(Op::adjoint);
    EXPECT_LE(relative_error(adjoint.times(model.times(values_of(x))), adjoint.times(b)),
        100 * default_rtol<T>);
  });
}

SCALAR_TEST(Lsqr, FindsTheShortestOfManySolutions) {
  const auto [wide, x] = solve<T>(Model::dense({{1, 2, 0}, {0, 0, 4}}), {5, 8}, device);
  EXPECT_TRUE(wide.converged());
  EXPECT_LE(relative_error(x, {1, 2, 2}), 1e-5);
  const auto [mean, y] = solve<T>(Model::dense({{1, 1}, {1, 1}, {1, 1}}), {1, 2, 9}, device);
  EXPECT_EQ(mean.reason, Reason::converged_rtol_normal);
  EXPECT_NEAR(mean.relative_residual, std::sqrt(38.0 / 86), 1e-5);
  EXPECT_LE(relative_error(y, {2, 2}), 1e-5);
  for (const Shape empty : {Shape{3, 0}, Shape{0, 3}, Shape{3, 2}}) {
    const Solved nothing = solve<T>({empty}, Values(empty.rows, 1), device);
    EXPECT_TRUE(nothing.report.converged());
    EXPECT_EQ(nothing.x, Values(empty.cols));
  }
}

DEVICE_TEST(Methods, ARepeatedSolveAllocatesNothingAndHasTheSameBitsOnAnyThreads) {
  const Matrix<T> A = generate<T>("diffusion3d:21", device);
  const Vector<T> b = random_vector<T>({A.rows(), 1}, device);
  Vector<T> x = A.right_vector();
  for (const Method method : iterative_methods) {
    SCOPED_TRACE(name(method));
    Solver solver(
        A, {.method = method, .max_iterations = 12, .norm_type = NormType::none, .gmres = {10}});
    EXPECT_EQ(solver.solve(b, x).iterations, 12);
    for (const int threads : {1, 2}) {
      set_threads(threads);
      expect_free_repeat(solver, b, x);
    }
  }
}

}  // namespace
}  // namespace sparsa::test
