// "Converged" must be true, and failure must be prompt and named.
#include "solver/systems.hpp"
#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

SCALAR_TEST(Verdict, APenaltyRowDoesNotHideTheOthers) {
  const Model model = Model::dense({{1e30, -1, 0}, {-1, 2, -1}, {0, -1, 2}});
  for (const Method method : iterative_methods) {
    const auto [report, x] = solve<T>(
        model, {1e30, 0, 4}, device, {.method = method, .preconditioner = Preconditioner::jacobi});
    const bool is_right = relative_error(x, {1, 2, 3}) <= 1e-5;
    EXPECT_EQ(report.converged(), is_right) << name(method) << " " << name(report.reason);
    // LSQR squares the penalty, which single precision cannot bear.
    EXPECT_TRUE(is_right || (method == Method::lsqr && sizeof(Real<T>) == 4)) << name(method);
  }
  EXPECT_EQ(solve<T>(model, {1e30, 0, 4}, device, {.norm_type = NormType::unpreconditioned})
                .report.iterations,
      1);
}

DEVICE_TEST(Verdict, PenaltyRowsCostNoMoreStepsThanUnknowns) {
  Model model = Model::laplacian(100);
  model.entries[{0, 0}] = model.entries[{99, 99}] = 1e20;
  Values solution(100);
  for (int i = 0; i < 100; ++i) solution[i] = 1 + std::sin(i);
  const auto [report, x] = solve<T>(model, model.times(solution), device);
  EXPECT_TRUE(report.converged());
  EXPECT_LE(report.iterations, 102);
  EXPECT_LE(relative_error(x, solution), 1e-5);
}

SCALAR_TEST(Verdict, AnExplicitToleranceBelowRoundingFails) {
  const double rtol = 8 * epsilon<T>;
  const Model model = Model::laplacian(200);
  const Values b = values_of(vector_of<T>(Values(200, 1.0 / 3), device));
  const auto [report, x] = solve<T>(model, b, device, {.rtol = rtol});
  EXPECT_EQ(report.reason, Reason::diverged_stagnation);
  EXPECT_GT(report.relative_residual, rtol);
  EXPECT_LT(report.iterations, 1000);
}

DEVICE_TEST(Verdict, TheDefaultToleranceAcceptsWhatRoundingAllows) {
  const auto [report, x] = solve<float>(Model::laplacian(200), Values(200, 1.0 / 3), device);
  EXPECT_EQ(report.reason, Reason::converged_precision_limit);
  EXPECT_GT(report.relative_residual, 1e-5);
  Values exact(200);
  for (int i = 0; i < 200; ++i) exact[i] = (i + 1) * (200 - i) / 6.0;
  EXPECT_LE(relative_error(x, exact), 1e-4);
}

DEVICE_TEST(Verdict, ANumericallySingularMatrixIsNotASuccess) {
  Model hilbert{{14, 14}};
  for (Offset i = 0; i < 14 * 14; ++i)
    hilbert.entries[{i / 14, i % 14}] =
        1 / (1.0 + i / 14 + i % 14);  // NOLINT(bugprone-integer-division)
  Values b(14);
  b[7] = 1;
  EXPECT_FALSE(solve<T>(hilbert, b, device, {.divtol = 1e300}).report.converged());
  EXPECT_EQ(solve<T>(hilbert, b, device, {.preconditioner = Preconditioner::lu}).report.reason,
      Reason::diverged_singular);
}

SCALAR_TEST(Verdict, TheIterationLimitKeepsTheProgressMade) {
  const Model model = Model::laplacian(100);
  const Values b(100, 1);
  for (const Method method : iterative_methods) {
    for (const int limit : {0, 5, 7}) {
      const auto [report, x] =
          solve<T>(model, b, device, {.method = method, .max_iterations = limit});
      EXPECT_EQ(report.reason, Reason::diverged_its);
      EXPECT_EQ(report.iterations, limit);
      EXPECT_EQ(x[0] != 0.0, limit > 0) << name(method);
      EXPECT_NEAR(report.relative_residual, relative_error(model.times(x), b), 1e-3);
    }
  }
}

SCALAR_TEST(Verdict, NothingToDoTakesNoSteps) {
  const Model model = Model::dense({{4, -1, 0}, {-2, 4, -1}, {0, -2, 4}});
  const auto expect = [&](const Solved& solved, const Values& x) {
    EXPECT_TRUE(solved.report.converged());
    EXPECT_EQ(solved.report.iterations, 0);
    EXPECT_EQ(solved.report.relative_residual, 0);
    EXPECT_EQ(solved.x, x);
  };
  expect(solve<T>(model, {2, 3, 8}, device, {}, {1, 2, 3}), {1, 2, 3});
  expect(solve<T>(model, Values(3), device), Values(3));
  expect(solve<T>(model, Values(3), device, {}, {1, 2, 3}), Values(3));
  expect(solve<T>({{0, 0}}, {}, device), {});
}

DEVICE_TEST(Verdict, CgMayGrowItsResidualUnlessALimitIsGiven) {
  // The first step halves the error, and leaves a residual of (0.5, -5e4).
  const Model model = Model::dense({{1, 0}, {0, 1e10}});
  const auto report_with = [&](const std::string& more) {
    return solve<T>(model, {1, 1e-5}, device, Options::parse("-ksp_type cg -pc_type none" + more))
        .report;
  };
  EXPECT_TRUE(report_with("").converged());
  EXPECT_EQ(report_with(" -ksp_divtol 2e4").reason, Reason::diverged_dtol);
}

SCALAR_TEST(Verdict, ScaleMakesNoDifference) {
  const double extreme = std::ldexp(1, sizeof(Real<T>) == 4 ? 80 : 800);
  const Values b{1, 0, -2, 3, 0, 0, 1, 5};
  for (const Method method : iterative_methods) {
    for (const Preconditioner kind : {Preconditioner::jacobi, Preconditioner::none}) {
      if (method == Method::richardson && kind == Preconditioner::none) continue;
      SCOPED_TRACE(testing::Message() << name(method) << " " << name(kind));
      const Options options{.method = method, .preconditioner = kind};
      const Solved plain = solve<T>(Model::laplacian(8), b, device, options);
      for (const double factor : {extreme, 1 / extreme}) {
        Model model = Model::laplacian(8);
        Values scaled = b;
        for (auto& entry : model.entries) entry.second *= factor;
        for (Value& value : scaled) value *= factor;
        const auto [report, x] = solve<T>(model, scaled, device, options);
        EXPECT_TRUE(report.converged());
        EXPECT_EQ(report.iterations, plain.report.iterations);
        // A loop with a scaling may fuse other operations than one without. LSQR magnifies that by
        // the condition number, 32, once more than the others do.
        const double growth = method == Method::lsqr && kind == Preconditioner::none ? 32 : 1;
        EXPECT_LE(relative_error(x, plain.x), 100 * growth * epsilon<T>);
      }
    }
  }
}

DEVICE_TEST(Verdict, ASystemWithNoSolutionEndsPromptlyWithItsTrueResidual) {
  Model model = Model::laplacian(30);
  model.entries[{0, 0}] = model.entries[{29, 29}] = 1;
  Values b(30);
  b[3] = 1;
  for (const Method method : iterative_methods) {
    if (method == Method::lsqr) continue;
    const auto [report, x] = solve<T>(model, b, device, {.method = method});
    SCOPED_TRACE(testing::Message() << name(method) << " " << name(report.reason));
    EXPECT_FALSE(report.converged());
    EXPECT_NE(report.reason, Reason::diverged_its);
    EXPECT_GE(report.relative_residual, 0.99 / std::sqrt(30));
    for (const Value value : x) EXPECT_TRUE(std::isfinite(value.real()));
  }
}

DEVICE_TEST(Verdict, RestartedGmresThatCannotMoveSaysSoAfterOneCycle) {
  Model cycle{{20, 20}};
  for (Offset i = 0; i < 20; ++i) cycle.entries[{(i + 1) % 20, i}] = 1;
  Values b(20);
  b[0] = 1;
  const Report stuck = solve<T>(cycle, b, device, {.method = Method::gmres, .gmres = {5}}).report;
  EXPECT_EQ(stuck.reason, Reason::diverged_stagnation);
  EXPECT_EQ(stuck.iterations, 5);
  EXPECT_EQ(solve<T>(cycle, b, device, {.method = Method::gmres}).report.iterations, 20);
  const Options limited{.method = Method::gmres, .max_iterations = 7, .gmres = {4}};
  const Report cut = solve<T>(Model::laplacian(100), Values(100, 1), device, limited).report;
  EXPECT_EQ(cut.reason, Reason::diverged_its);
  EXPECT_EQ(cut.iterations, 7);
}

DEVICE_TEST(Verdict, NoMethodTakesRoundingErrorsForAnExplicitTolerance) {
  const Values b(200, 1.0 / 3);
  for (const Method method : iterative_methods) {
    const Options options{.method = method, .rtol = 1e-6, .max_iterations = 1000};
    EXPECT_FALSE(solve<float>(Model::laplacian(200), b, device, options).report.converged())
        << name(method);
  }
}

SCALAR_TEST(Verdict, FailuresAreNamedAndLeaveXFinite) {
  const auto reason = [&](const Model& model, const Values& b, const Options& options) {
    const auto [report, x] = solve<T>(model, b, device, options);
    EXPECT_LE(report.iterations, 2);
    for (const Value value : x) EXPECT_TRUE(std::isfinite(std::abs(value)));
    return report.reason;
  };
  const Options cg{.method = Method::cg};
  const Model two = Model::laplacian(2);
  EXPECT_EQ(reason(Model::dense({{1, 2}, {2, 1}}), {1, 0}, cg), Reason::diverged_indefinite_mat);
  EXPECT_EQ(reason(Model::dense({{1, 0}, {0, -1}}), {1, 1}, cg), Reason::diverged_indefinite_pc);
  EXPECT_EQ(reason(Model::dense({{0, 1}, {-1, 0}}), {1, 0}, {.method = Method::bicg}),
      Reason::diverged_breakdown);
  EXPECT_EQ(reason(Model::dense({{1e-6, 1}, {-1, 1}}), {1, 0},
                {.method = Method::bicg, .preconditioner = Preconditioner::none}),
      Reason::diverged_dtol);
  for (const Method method : iterative_methods) {
    EXPECT_EQ(reason(two, {1, std::nan("")}, {.method = method}), Reason::diverged_nanorinf);
    EXPECT_EQ(reason(Model::dense({{2, HUGE_VAL}, {-1, 2}}), {1, 1}, {.method = method}),
        Reason::diverged_nanorinf);
  }
}

SCALAR_TEST(Verdict, JacobiPassesOverAZeroDiagonal) {
  const auto [report, x] = solve<T>(Model::dense({{2, 0, 0}, {0, 0, 0}, {0, 0, 4}}), {2, 0, 8},
      device, {.method = Method::richardson});
  EXPECT_TRUE(report.converged());
  EXPECT_EQ(x, (Values{1, 0, 2}));
}

DEVICE_TEST(Verdict, AnAbsoluteToleranceOrNoNormEndsEarly) {
  const Model model = Model::laplacian(100);
  Values b(100);
  b[50] = 1;
  const Report absolute = solve<T>(model, b, device, {.atol = 0.1}).report;
  EXPECT_EQ(absolute.reason, Reason::converged_atol);
  EXPECT_THAT(absolute.relative_residual, testing::AllOf(testing::Le(0.1), testing::Gt(0.05)));
  const Report fixed =
      solve<T>(model, b, device, {.max_iterations = 9, .norm_type = NormType::none}).report;
  EXPECT_EQ(fixed.reason, Reason::converged_its);
  EXPECT_EQ(fixed.iterations, 9);
  EXPECT_GT(fixed.relative_residual, 0.01);
}

}  // namespace
}  // namespace sparsa::test
