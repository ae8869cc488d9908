#include "sparsa/solver.hpp"

#include <numbers>

#include "solver/systems.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/multiply.hpp"
#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

SCALAR_TEST(Solver, ReportsTheTrueResidualOfRandomSystems) {
  for_seeds([&](Random& random) {
    const bool hermitian = uniform(random, 0, 1) == 1;
    const Model model =
        dominant<T>(random, uniform(random, 1, 300), hermitian ? Op::adjoint : Op::plain);
    const Op op = std::array{Op::plain, Op::transpose, Op::adjoint}[uniform(random, 0, 2)];
    const Offset columns = uniform(random, 1, 5);
    const Options options{.preconditioner = uniform(random, 0, 3) == 0 ? Preconditioner::none
                                                                       : Preconditioner::jacobi,
        .initial_guess_nonzero = uniform(random, 0, 1) == 1,
        .layout = static_cast<Layout>(uniform(random, 0, 4))};
    const Matrix<T> A = matrix_of<T>(model, device);
    const Values b = random_values<T>(random, A.rows() * columns);
    Vector<T> x = vector_of<T>(random_values<T>(random, std::ssize(b)), device, columns);

    const Report report = Solver<T>({A, op}, options).solve(vector_of<T>(b, device, columns), x);
    EXPECT_TRUE(report.converged()) << name(report.reason);
    EXPECT_EQ(report.method == Method::cg, model == model.under(Op::adjoint));
    EXPECT_EQ(std::ssize(report.columns), columns > 1 ? columns : 0);
    const double residual = relative_error(model.under(op).times(values_of(x)), b);
    EXPECT_LE(residual, report.relative_residual + 10 * epsilon<T>);
    EXPECT_LE(report.relative_residual, default_rtol<T>);
    EXPECT_LE(report.backward_error, 10 * default_rtol<T>);
  });
}

DEVICE_TEST(Solver, CgTakesAsManyStepsAsPetsc) {
  const Matrix<T> A = generate<T>("diffusion3d:32", device);
  Vector<T> b = A.left_vector();
  Vector<T> x = A.right_vector();
  multiply(A, random_vector<T>(x.shape(), device), b);
  EXPECT_EQ(Solver(A, {.method = Method::cg, .norm_type = NormType::unpreconditioned})
                .solve(b, x)
                .iterations,
      107);
}

SCALAR_TEST(Solver, CgEndsAfterAStepForEachDistinctEigenvalue) {
  Model model{{90, 90}};
  for (Offset i = 0; i < 90; ++i) model.entries[{i, i}] = -static_cast<double>(1 + i % 3);
  const auto [report, x] =
      solve<T>(model, Values(90, 6), device, {.preconditioner = Preconditioner::none});
  EXPECT_EQ(report.method, Method::cg);
  EXPECT_EQ(report.iterations, 3);
  EXPECT_NEAR(x[89].real(), -2, 1e-5);
}

COMPLEX_TEST(Solver, TwoUnknownsTakeTwoSteps) {
  const Model Z = Model::dense({{{1, 2}, 3}, {{0, 4}, {5, -1}}});
  const Values z{1, {0, 1}};
  for (const Method method : general_methods) {
    const auto [report, x] = solve<T>(Z, Z.times(z), device, {.method = method});
    EXPECT_EQ(report.iterations, 2) << name(method);
    EXPECT_LE(relative_error(x, z), (method == Method::bcgs ? 1000 : 100) * epsilon<T>)
        << name(method);
  }
}

SCALAR_TEST(Solver, EachColumnStopsByItselfWhateverTheOthersAre) {
  const Model model = Model::laplacian(40);
  Values b(3 * 40);
  for (int i = 0; i < 40; ++i) {
    b[40 + i] = std::sin((i + 1) * std::numbers::pi * 20 / 41);  // An eigenvector.
    b[80 + i] = i % 7 - 3;
  }
  const Matrix<T> A = matrix_of<T>(model, device);
  Vector<T> x = A.right_vector(3);
  const Report report = Solver(A).solve(vector_of<T>(b, device, 3), x);
  const Values all = values_of(x);
  const Values last(b.begin() + 80, b.end());
  std::ranges::copy(last, b.begin());
  std::ranges::copy(last, b.begin() + 40);
  const Report alike = Solver(A).solve(vector_of<T>(b, device, 3), x);
  const Values thrice = values_of(x);
  EXPECT_EQ(report.columns.at(0).iterations, 0);
  EXPECT_EQ(report.columns.at(1).iterations, 1);
  EXPECT_EQ(report.columns.at(2).iterations, alike.iterations);
  EXPECT_EQ(report.iterations, alike.iterations);
  EXPECT_EQ(Values(all.begin() + 80, all.end()), Values(thrice.begin() + 80, thrice.end()));
  EXPECT_LE(relative_error(Values(all.begin() + 80, all.end()), solve<T>(model, last, device).x),
      100 * default_rtol<T>);
}

SCALAR_TEST(Solver, ARepeatedSolveAllocatesNothingAndGivesTheSameBits) {
  for (const char* spec : {"diffusion3d:20", "convection3d:12"}) {
    const Matrix<T> A = generate<T>(spec, device);
    const Vector<T> b = random_vector<T>({A.rows(), 1}, device);
    Vector<T> x = A.right_vector();
    Solver solver(A);
    ASSERT_TRUE(solver.solve(b, x).converged());
    for (const int threads : {1, 3, 2}) {
      set_threads(threads);
      expect_free_repeat(solver, b, x);
    }
  }
}

SCALAR_TEST(Solver, FollowsTheMatrixThroughNewValuesAndLayouts) {
  Matrix<T> A = matrix_of<T>(Model::dense({{4, -1, 0}, {-1, 4, -1}, {0, -1, 4}}), device);
  Solver solver(A);
  Vector<T> x = A.right_vector();
  EXPECT_EQ(solver.solve(vector_of<T>({2, 4, 10}, device), x).method, Method::cg);
  EXPECT_LE(relative_error(values_of(x), {1, 2, 3}), 1e-5);

  std::ranges::copy(as<T>({4, -1, -2, 4, -1, -2, 4}), A.write_values(Side::host).begin());
  for (const Layout layout : {Layout::automatic, Layout::csr}) {
    A.set_layout(layout);
    EXPECT_EQ(solver.solve(vector_of<T>({2, 3, 8}, device), x).method, Method::bcgs);
    EXPECT_LE(relative_error(values_of(x), {1, 2, 3}), 1e-5);
  }
}

DEVICE_TEST(Solver, KeepsItsPreconditionerOnlyIfAsked) {
  for (const bool reuse : {false, true}) {
    Matrix<T> A = matrix_of<T>(Model::dense({{1, 0}, {0, 2}}), device);
    Solver solver(A, {.reuse_preconditioner = reuse});
    const Vector<T> b = vector_of<T>({1, 1}, device);
    Vector<T> x = A.right_vector();
    EXPECT_EQ(solver.solve(b, x).iterations, 1);
    A.update_values(Side::host)[1] = 7;
    EXPECT_EQ(solver.solve(b, x).iterations, reuse ? 2 : 1);
  }
}

DEVICE_TEST(Solver, MonitorsInPetscsFormatWithoutChangingTheAnswer) {
  const Model model = Model::laplacian(4);
  const Values quiet = solve<T>(model, Values(4, 1), device).x;
  testing::internal::CaptureStdout();
  const Values x =
      solve<T>(model, Values(4, 1), device, {.monitor = true, .converged_reason = true}).x;
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
      "  0 KSP Residual norm 2.000000000000e+00\n"
      "  1 KSP Residual norm 2.000000000000e+00\n"
      "  2 KSP Residual norm 0.000000000000e+00\n"
      "Linear solve converged due to CONVERGED_ATOL iterations 2\n");
  EXPECT_EQ(x, quiet);
}

DEVICE_TEST(Solver, MisuseIsRefused) {
  EXPECT_THAT([&] { Solver(matrix_of<T>({{2, 3}}, device), {.method = Method::gmres}); },
      Refuses("2 x 3", "square", "lsqr"));
  const Matrix<T> A = matrix_of<T>(Model::laplacian(3), device);
  EXPECT_THAT([&] { Solver(A, {.max_iterations = -1}); }, Refuses("-ksp_max_it"));
  Solver solver(A, {.max_iterations = 1, .error_if_not_converged = true});
  Vector<T> x = A.right_vector();
  const Vector<T> b = vector_of<T>({1, 2, 4}, device);
  EXPECT_THAT(
      [&] { return solver.solve(Vector<T>(2, device), x); }, Refuses("right-hand side is 2 x 1"));
  EXPECT_THAT([&] { return solver.solve(x, x); }, Refuses("share memory"));
  EXPECT_THAT([&] { return solver.solve(b, x, -1); }, Refuses("-ksp_rtol"));
  EXPECT_THAT([&] { return solver.solve(b, x); }, Refuses("DIVERGED_ITS"));
}

}  // namespace
}  // namespace sparsa::test
