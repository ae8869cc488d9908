// The solver with no options.
#include "solver/systems.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/io.hpp"
#include "sparsa/matrix_ops.hpp"
#include "sparsa/multiply.hpp"
#include "support/factoring.hpp"

namespace sparsa::test {
namespace {

using enum Preconditioner;

SCALAR_TEST(Default, SolvesAnyPermutationOfAWellConditionedMatrix) {
  for_seeds([&](Random& random) {
    const Offset n = uniform(random, 1, 120);
    Model model = dominant<T>(random, n, any_of(random, std::array{Op::plain, Op::adjoint}));
    for (Offset i = 0; i < n; i += uniform(random, 1, 200)) model.entries[{i, i}] *= -1;
    model = permuted(model, random_order(random, n * uniform(random, 0, 1)), {});
    const Values solution = random_values<T>(random, n);
    const Values guess = random_values<T>(random, n * uniform(random, 0, 1));
    const auto [report, x] = solve<T>(model, model.times(solution), device, {}, guess);
    EXPECT_TRUE(report.converged()) << name(report.reason);
    EXPECT_LE(relative_error(x, solution), 100 * default_rtol<T>);
    EXPECT_FALSE(report.why.empty());
  });
}

DEVICE_TEST(Default, MovesOnFromSlowIterationsAndStaysWithWhatWorked) {
  Matrix<T> A = matrix_of<T>(Model::laplacian(9900), device);
  const Vector<T> b = random_vector<T>({A.rows(), 1}, device);
  Vector<T> x = A.right_vector();
  Solver solver(A);
  const Report first = solver.solve(b, x);
  ASSERT_EQ(first.abandoned.size(), 1);
  EXPECT_EQ(first.abandoned[0].choice, default_choice(A));
  EXPECT_EQ(first.abandoned[0].reason, Reason::diverged_its);
  EXPECT_EQ(first.preconditioner, cholesky);
  expect_free_repeat(solver, b, x);

  scale(A, 2);
  const Report later = solver.solve(b, x);
  EXPECT_TRUE(later.converged() && later.abandoned.empty());
  EXPECT_EQ(later.preconditioner, cholesky);
}

DEVICE_TEST(Default, ALargeMeshGetsMultigridUnlessItsDiagonalDominates) {
  Matrix<T> A = generate<T>("diffusion2d:128", device);
  const Vector<T> b = random_vector<T>({A.rows(), 1}, device);
  Vector<T> x = A.right_vector();
  const Report report = Solver(A).solve(b, x);
  EXPECT_TRUE(report.converged());
  EXPECT_EQ((Choice{report.method, report.preconditioner}), (Choice{Method::cg, gamg}));
  shift(A, 0.1);
  const Report slowly = Solver(A).solve(b, x);
  EXPECT_TRUE(slowly.converged() && slowly.abandoned.empty());
  EXPECT_GT(slowly.iterations, 48);
  shift(A, 4);
  EXPECT_EQ(Solver(A).solve(b, x).preconditioner, jacobi);
}

DEVICE_TEST(Default, NeverOverridesAChoiceOrALimit) {
  const Model model = Model::laplacian(3000);
  const Values b(3000, 1);
  for (const char* text : {"-ksp_type cg", "-pc_type jacobi", "-ksp_max_it 20"}) {
    const Report report = solve<T>(model, b, device, Options::parse(text)).report;
    EXPECT_EQ((Choice{report.method, report.preconditioner}), (Choice{Method::cg, jacobi})) << text;
    EXPECT_TRUE(report.abandoned.empty()) << text;
  }
}

DEVICE_TEST(Default, APositiveDiagonalMayHideAnIndefiniteMatrix) {
  const auto [report, x] = solve<T>(Model::dense({{1, 2}, {2, 1}}), {1, 0}, device);
  ASSERT_EQ(report.abandoned.size(), 1);
  EXPECT_EQ(report.abandoned[0].reason, Reason::diverged_indefinite_mat);
  EXPECT_EQ(report.preconditioner, lu);
  EXPECT_LE(relative_error(x, {-1.0 / 3, 2.0 / 3}), 1e-15);
}

DEVICE_TEST(Default, ASingularSystemIsSolvedIfItCanBeAndNamedIfNot) {
  const Model model = Model::dense({{0, 1, 1}, {0, 2, 2}, {3, 0, 1}});
  const auto [solved, x] = solve<T>(model, {2, 4, 4}, device);
  EXPECT_TRUE(solved.converged());
  EXPECT_LE(relative_error(model.times(x), {2, 4, 4}), 1e-8);
  EXPECT_EQ(solve<T>(model, {2, 5, 4}, device).report.reason, Reason::diverged_singular);
  const Report poisoned = solve<T>(Model::laplacian(3), {1, std::nan(""), 1}, device).report;
  EXPECT_EQ(poisoned.reason, Reason::diverged_nanorinf);
  EXPECT_TRUE(poisoned.abandoned.empty());
}

DEVICE_TEST(Default, ASingularHermitianSystemNeedsNoPivoting) {
  const Model star = Model::dense({{0, 1, 2}, {1, 0, 0}, {2, 0, 0}});
  const auto [report, x] = solve<T>(star, {3, 1, 2}, device);
  EXPECT_TRUE(report.converged());
  EXPECT_EQ(report.preconditioner, Preconditioner::cholesky);
  EXPECT_LE(relative_error(star.times(x), {3, 1, 2}), 1e-8);
  EXPECT_EQ(solve<T>(star, {3, 1, 5}, device).report.reason, Reason::diverged_singular);
}

DEVICE_TEST(Default, FactorsThatPassTheirLimitGiveWayToIterations) {
  Model model = model_of(generate<T>("convection3d:8", device));
  const Options limited{.factor = {.entry_limit = 100}};
  EXPECT_THAT([&] { Factor(matrix_of<T>(model, device), Factorization::lu, limited.factor); },
      Refuses("LU factors", "limit of 100 entries"));

  std::erase_if(model.entries, [](const auto& entry) { return entry.first.first == 0; });
  const Values b(512, 1);
  EXPECT_EQ(solve<T>(model, b, device).report.preconditioner, lu);
  const Report report = solve<T>(model, b, device, limited).report;
  EXPECT_EQ(report.preconditioner, ilu);
  EXPECT_EQ(report.reason, Reason::diverged_singular);
}

DEVICE_TEST(Default, SolvesApplicationMatricesThatIluDoesNot) {
  if (data_path("").empty()) GTEST_SKIP() << "SPARSA_TEST_DATA is not set";
  for (const std::string name : {"nnc1374", "msc04515", "lnsp3937", "adder_dcop_05", "sherman2"}) {
    const Matrix<T> A = read_matrix<T>(data_path("matrices/" + name + ".mtx.gz"), device);
    Vector<T> b = A.left_vector();
    Vector<T> x = A.right_vector();
    multiply(A, random_vector<T>(x.shape(), device), b);
    EXPECT_TRUE(Solver(A).solve(b, x).converged()) << name;
    EXPECT_LE(relative_error(model_of(A).times(values_of(x)), values_of(b)), 1e-8) << name;
  }
}

}  // namespace
}  // namespace sparsa::test
