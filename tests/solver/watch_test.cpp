// Monitors and callbacks.
#include "solver/systems.hpp"
#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

using testing::HasSubstr;

template <Scalar T>
std::string printed(
    const Model& model, const Values& b, const Device& device, const Options& options) {
  testing::internal::CaptureStdout();
  solve<T>(model, b, device, options);
  return testing::internal::GetCapturedStdout();
}

DEVICE_TEST(Watch, PrintsPetscsLinesWithTheNormAskedFor) {
  const auto lines = [&](const std::string& more) {
    return printed<T>(Model::dense({{4, 0}, {0, 4}}), {3, 4}, device,
        Options::parse("-a_ksp_monitor_true_residual -a_ksp_converged_reason -a_ksp_max_it 1 "
                       "-a_pc_type jacobi "
                       "-a_ksp_type richardson -a_ksp_richardson_scale 0.5 " +
                           more,
            "a_"));
  };
  EXPECT_EQ(lines("-a_ksp_norm_type preconditioned"),
      "  Residual norms for a_ solve.\n"
      "  0 KSP preconditioned resid norm 1.250000000000e+00 true resid norm 5.000000000000e+00 "
      "||r(i)||/||b|| 1.000000000000e+00\n"
      "  1 KSP preconditioned resid norm 6.250000000000e-01 true resid norm 2.500000000000e+00 "
      "||r(i)||/||b|| 5.000000000000e-01\n"
      "Linear a_ solve did not converge due to DIVERGED_ITS iterations 1\n");
  EXPECT_THAT(lines("-a_ksp_norm_type natural"), HasSubstr("0 KSP natural resid norm 2.5000"));
  EXPECT_THAT(lines(""), HasSubstr("1 KSP unpreconditioned resid norm 2.5000"));
  EXPECT_THAT(
      lines("-a_ksp_view"), testing::AllOf(HasSubstr("type: richardson"), HasSubstr("rows=2")));
}

COMPLEX_TEST(Watch, CurrentSolutionIsWhatStoppingThereGives) {
  Random random(2);
  const Matrix<T> A = matrix_of<T>(dominant<T>(random, 30, Op::plain), device);
  const Vector<T> b = vector_of<T>(random_values<T>(random, 60), device, 2);
  Vector<T> x = A.right_vector(2);
  Vector<T> seen = A.right_vector(2);
  std::optional<Solver<T>> solver;
  const auto on_step = [&](const Step& step) {
    solver->current_solution(seen);
    return step.iteration == 2 ? Next::stop : Next::go_on;
  };
  solver.emplace(transpose(A), Options{.method = Method::gmres, .on_step = on_step});
  EXPECT_EQ(solver->solve(b, x).reason, Reason::diverged_user);
  EXPECT_EQ(values_of(seen), values_of(x));
  EXPECT_THROW(solver->current_solution(seen), Error);
}

COMPLEX_TEST(Watch, FormingXAtEveryStepChangesNothing) {
  Random random(1);
  const Model model = dominant<T>(random, 30, Op::adjoint);
  const Matrix<T> A = matrix_of<T>(model, device);
  const Vector<T> b = vector_of<T>(random_values<T>(random, 60), device, 2);
  Vector<T> x = A.right_vector(2);
  for (const Method method : iterative_methods) {
    SCOPED_TRACE(name(method));
    Options options{.method = method,
        .preconditioner = Preconditioner::sor,
        .norm_type = NormType::natural,
        .gmres = {2}};
    const Report quiet = Solver<T>(transpose(A), options).solve(b, x);
    const Values first = values_of(x);
    Step last{};
    options.on_step = [&](const Step& step) {
      last = step;
      return Next::go_on;
    };
    EXPECT_EQ(Solver<T>(transpose(A), options).solve(b, x).iterations, quiet.iterations);
    EXPECT_EQ(values_of(x), first);
    EXPECT_EQ(last.iteration, quiet.iterations);
    EXPECT_LE(last.relative_residual, quiet.relative_residual + 10 * epsilon<T>);
  }
}

DEVICE_TEST(Watch, ACallbackStopsAtTheStepItChooses) {
  const Model model = Model::laplacian(100);
  const Values b(100, 1);
  for (const Method method : iterative_methods) {
    for (const int last : {0, 4, 6}) {
      Options options{.method = method, .gmres = {4}, .history = true};
      options.on_step = [&](const Step& step) {
        return step.iteration == last ? Next::stop : Next::go_on;
      };
      const auto [report, x] = solve<T>(model, b, device, options);
      EXPECT_EQ(report.reason, Reason::diverged_user) << name(method);
      EXPECT_EQ(report.iterations, last);
      EXPECT_EQ(std::ssize(report.history), last + 1);
      EXPECT_EQ(x,
          solve<T>(model, b, device, {.method = method, .max_iterations = last, .gmres = {4}}).x);
    }
  }
}

DEVICE_TEST(Watch, ProgressStopsAnEndlessSolve) {
  std::vector<Step> steps;
  const Options options{.method = Method::richardson,
      .max_iterations = 2'000'000'000,
      .on_progress = [&](const Step& step) {
        steps.push_back(step);
        return steps.size() < 3 ? Next::go_on : Next::stop;
      }};
  const Report report = solve<T>(Model::laplacian(3000), Values(3000, 1), device, options).report;
  EXPECT_EQ(report.reason, Reason::diverged_user);
  ASSERT_EQ(steps.size(), 3);
  EXPECT_EQ(steps[0].iteration, 0);
  EXPECT_EQ(steps[2].iteration, report.iterations);
  EXPECT_GT(steps[2].seconds, 0.08);
  EXPECT_NEAR(steps[2].relative_residual, report.relative_residual, 1e-9);
}

}  // namespace
}  // namespace sparsa::test
