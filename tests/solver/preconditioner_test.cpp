#include "solver/systems.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/matrix_ops.hpp"
#include "sparsa/multiply.hpp"
#include "support/factoring.hpp"

namespace sparsa::test {
namespace {

using testing::HasSubstr;
using enum Preconditioner;

constexpr std::array all_preconditioners{none, jacobi, pbjacobi, sor, ilu, icc, lu, cholesky};
constexpr std::array all_sweeps{SorSweep::symmetric, SorSweep::forward, SorSweep::backward};

Symmetry symmetry_for(Preconditioner kind) {
  return kind == icc || kind == cholesky ? Symmetry::hermitian : Symmetry::none;
}

/// Also checks the reported residual against that of the model.
template <Scalar T>
Solved solve_under(
    Op op, const Model& model, const Values& b, const Options& options, const Device& device) {
  const Matrix<T> A = matrix_of<T>(model, device);
  const Offset columns = std::ssize(b) / A.rows();
  Vector<T> x = vector_of<T>(Values(b.size(), std::nan("")), device, columns);
  const Report report = Solver<T>({A, op}, options).solve(vector_of<T>(b, device, columns), x);
  EXPECT_TRUE(report.converged()) << name(report.reason) << " " << report.failure;
  EXPECT_EQ(report.preconditioner, options.preconditioner);
  const double residual = relative_error(model.under(op).times(values_of(x)), b);
  EXPECT_LE(residual, report.relative_residual + rounding<T>);
  EXPECT_TRUE(columns > 1 || residual >= report.relative_residual - rounding<T>);
  return {report, values_of(x)};
}

SCALAR_TEST(Preconditioners, EachServesCgAndBicgUnderEveryOp) {
  Random random(1);
  for (const Preconditioner kind : all_preconditioners) {
    for (const Method method : {Method::cg, Method::bicg}) {
      for (const Op op : all_ops) {
        SCOPED_TRACE(
            testing::Message() << name(kind) << " " << name(method) << " " << static_cast<int>(op));
        const Model model = tame<T>(random_pattern(random, 90, 3), random,
            method == Method::cg ? Symmetry::hermitian : symmetry_for(kind));
        const Options options{.method = method,
            .preconditioner = kind,
            .factor = {.ordering = any_of(random, all_orderings),
                .layout = any_of(random, all_solve_layouts)},
            .block_size = 3};
        const Values x = random_values<T>(random, 90 * uniform(random, 1, 3));
        const Solved got = solve_under<T>(op, model, model.under(op).times(x), options, device);
        EXPECT_LE(relative_error(got.x, x), sizeof(Real<T>) == 4 ? 1e-4 : 1e-7);
        EXPECT_LE(
            got.report.iterations, kind == lu || kind == cholesky ? 1 : (kind == none ? 25 : 14));
      }
    }
  }
}

// BiCG ends after n steps only if its shadow sequence gets the adjoint of the preconditioner.
template <Scalar T>
void expect_bicg_terminates(const Options& options, const Device& device) {
  const Value i = is_complex<T> ? Value(0, 1) : 1;
  const Model model = Model::dense(
      {{4, 3.0 * i, 0, -2}, {1, 5.0 + i, 3, 0}, {0, -4, 3, 2.0 * i}, {3.0 * i, 0, 1, 4}});
  for (const Op op : all_ops) {
    EXPECT_LE(solve_under<T>(op, model, {1, -2, i, 3}, options, device).report.iterations, 4)
        << name(options.preconditioner);
  }
}

SCALAR_TEST(Preconditioners, BicgEndsWithinAStepForEachUnknown) {
  const double rtol = std::sqrt(epsilon<T>);
  for (const Preconditioner kind : {pbjacobi, ilu}) {
    expect_bicg_terminates<T>(
        {.method = Method::bicg, .preconditioner = kind, .rtol = rtol, .block_size = 2}, device);
  }
  for (const SorSweep sweep : all_sweeps) {
    for (const int iterations : {1, 2}) {
      expect_bicg_terminates<T>({.method = Method::bicg,
                                    .preconditioner = sor,
                                    .rtol = rtol,
                                    .sor = {0.8, iterations, sweep}},
          device);
    }
  }
}

SCALAR_TEST(Preonly, SorEqualsTheTextbookSweeps) {
  for_seeds([&](Random& random) {
    const Model model = tame<T>(random_pattern(random, uniform(random, 1, 100), 4), random);
    const Values b = random_values<T>(random, model.shape.rows * uniform(random, 1, 3));
    const SorOptions sweeps{any_of(random, std::array{1.0, 0.6, 1.5}),
        static_cast<int>(uniform(random, 1, 3)), any_of(random, all_sweeps)};
    const Options options{.method = Method::preonly,
        .preconditioner = sor,
        .factor = {.layout = any_of(random, all_solve_layouts)},
        .sor = sweeps};
    for (const Op op : all_ops) {
      // The transpose of a forward sweep on A is a backward sweep on its transpose.
      SorOptions mirrored = sweeps;
      if (op != Op::plain && sweeps.sweep != SorSweep::symmetric) {
        mirrored.sweep = sweeps.sweep == SorSweep::forward ? SorSweep::backward : SorSweep::forward;
      }
      const auto [report, x] = solve_under<T>(op, model, b, options, device);
      EXPECT_EQ(report.reason, Reason::converged_its);
      EXPECT_LE(relative_error(x, sor_sweeps(model.under(op), b, mirrored)), rounding<T>);
    }
  });
}

SCALAR_TEST(Preonly, PbjacobiInvertsBlocksThatNeedPivoting) {
  Random random(2);
  for (const int size : {1, 2, 3, 5, 8, 31, 32}) {
    const Offset n = size * uniform(random, 1, 300 / size);
    Order rows;
    for (Index first = 0; first < n; first += size) {
      for (const Index i : random_order(random, size)) rows.push_back(first + i);
    }
    Model pattern = random_pattern(random, n, 2);
    for (Offset i = 0; i < n; ++i) {
      for (int k = 0; k < 3; ++k)
        pattern.entries[{i, i - i % size + uniform(random, 0, size - 1)}] = 1;
    }
    const Model model = permuted(tame<T>(pattern, random), rows, {});
    Model blocks = model;
    std::erase_if(blocks.entries,
        [&](const auto& entry) { return entry.first.first / size != entry.first.second / size; });
    for (const Op op : all_ops) {
      const Values x = random_values<T>(random, 2 * n);
      const Options options{
          .method = Method::preonly, .preconditioner = pbjacobi, .block_size = size};
      EXPECT_LE(relative_error(
                    solve_under<T>(op, model, blocks.under(op).times(x), options, device).x, x),
          rounding<T>)
          << "size " << size;
    }
  }
}

SCALAR_TEST(Preonly, AppliesAFactorOnceAndJudgesOnlyACompleteOne) {
  Random random(3);
  for (const Preconditioner kind : {none, ilu, icc, lu, cholesky}) {
    const bool complete = kind == lu || kind == cholesky;
    const Model model = tame<T>(random_pattern(random, 50, 2), random, symmetry_for(kind));
    const Model identity = shifted({model.shape}, 1);
    const Model M =
        complete ? model : (kind == none ? identity : incomplete_lu(model, 1).product());
    for (const Op op : all_ops) {
      const Values x = random_values<T>(random, 50 * uniform(random, 1, 3));
      const Solved got = solve_under<T>(op, model, M.under(op).times(x),
          {.method = Method::preonly, .preconditioner = kind, .factor = {.levels = 1}}, device);
      EXPECT_LE(relative_error(got.x, x), rounding<T>) << name(kind);
      EXPECT_EQ(got.report.reason == Reason::converged_its, !complete) << name(kind);
    }
  }
}

DEVICE_TEST(Preonly, RefinesWithAnOldCompleteFactor) {
  Random random(4);
  const Model model = tame<T>(random_pattern(random, 50, 3), random);
  Matrix<T> A = matrix_of<T>(model, device);
  Solver solver(A, {.method = Method::preonly, .preconditioner = lu, .reuse_preconditioner = true});
  const Values b = random_values<T>(random, 50);
  Vector<T> x = A.right_vector();
  EXPECT_EQ(solver.solve(vector_of<T>(b, device), x).iterations, 1);
  shift(A, 0.01);
  const Report report = solver.solve(vector_of<T>(b, device), x);
  EXPECT_EQ(report.reason, Reason::converged_rtol);
  EXPECT_GT(report.iterations, 1);
  EXPECT_LE(relative_error(shifted(model, 0.01).times(values_of(x)), b), 1e-8);
}

// SOR stores nothing to keep.
SCALAR_TEST(Preconditioners, FollowNewValuesUnlessAskedToStay) {
  for (const Preconditioner kind : {pbjacobi, ilu, icc, lu, cholesky}) {
    for (const bool reuse : {false, true}) {
      SCOPED_TRACE(testing::Message() << name(kind) << (reuse ? ", reused" : ""));
      // Each preconditioner inverts a diagonal matrix.
      Matrix<T> A = matrix_of<T>(Model::dense({{1, 0}, {0, 2}}), device);
      Solver solver(A, {.method = Method::cg,
                           .preconditioner = kind,
                           .block_size = 2,
                           .reuse_preconditioner = reuse});
      const Vector<T> b = vector_of<T>({1, 7}, device);
      Vector<T> x = A.right_vector();
      EXPECT_EQ(solver.solve(b, x).iterations, 1);
      A.update_values(Side::host)[1] = 7;
      EXPECT_EQ(solver.solve(b, x).iterations, reuse ? 2 : 1);
      EXPECT_LE(relative_error(values_of(x), {1, 1}), rounding<T>);
    }
  }
}

SCALAR_TEST(Preconditioners, ARepeatedSolveAllocatesNothingAndGivesTheSameBits) {
  const Matrix<T> A = generate<T>("diffusion3d:8", device);
  const Vector<T> b = random_vector<T>({A.rows(), 1}, device);
  Vector<T> x = A.right_vector();
  for (const Preconditioner kind : all_preconditioners) {
    for (const Method method : {Method::cg, Method::bicg, Method::preonly}) {
      SCOPED_TRACE(testing::Message() << name(kind) << " " << name(method));
      Solver solver(
          A, {.method = method, .preconditioner = kind, .sor = {.iterations = 2}, .block_size = 4});
      ASSERT_TRUE(solver.solve(b, x).converged());
      expect_free_repeat(solver, b, x);
    }
  }
}

SCALAR_TEST(Preconditioners, AZeroPivotIsReportedWithItsRowAndCanBeMended) {
  const Model good = Model::dense({{2, 0, 0}, {0, 3, 0}, {0, 0, 4}});
  Model bad = good;
  bad.entries[{1, 1}] = 0;
  for (const Preconditioner kind : {pbjacobi, sor, ilu, icc, lu, cholesky}) {
    SCOPED_TRACE(name(kind));
    Matrix<T> A = matrix_of<T>(bad, device);
    const Vector<T> b = vector_of<T>({2, 0, 8}, device);
    Vector<T> x = A.right_vector();
    Solver solver(A, {.preconditioner = kind, .factor = {.shift = Shift::none}, .block_size = 3});
    for (int repeat = 0; repeat < 2; ++repeat) {
      const Report failed = solver.solve(b, x);
      EXPECT_EQ(failed.reason, Reason::diverged_pc_failed);
      EXPECT_THAT(failed.failure, HasSubstr("row 1"));
      overwrite(A, good);
      const Report mended = solver.solve(b, x);
      EXPECT_TRUE(mended.converged());
      EXPECT_EQ(mended.failure, "");
      EXPECT_LE(relative_error(values_of(x), {1, 0, 2}), rounding<T>);
      overwrite(A, bad);
    }
    Solver strict(A,
        {.preconditioner = kind, .factor = {.shift = Shift::none}, .error_if_not_converged = true});
    EXPECT_THAT([&] { return strict.solve(b, x); }, Refuses("row 1"));
  }
}

DEVICE_TEST(Preconditioners, ShiftsRescueSystemsWithBadPivots) {
  const Model ones = Model::dense({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}});
  for (const Shift shift : {Shift::nonzero, Shift::positive_definite, Shift::inblocks}) {
    const Options options{
        .method = Method::bicg, .preconditioner = ilu, .factor = {.shift = shift}};
    EXPECT_LE(
        relative_error(solve_under<T>(Op::plain, ones, {3, 6, 5}, options, device).x, {1, 2, 3}),
        1e-6);
  }
  const Model cycle = Model::dense({{10, 7, 0, -7}, {7, 10, 7, 0}, {0, 7, 10, 7}, {-7, 0, 7, 10}});
  EXPECT_LE(
      relative_error(
          solve_under<T>(Op::plain, cycle, {10, 24, 24, 10}, {.preconditioner = icc}, device).x,
          Values(4, 1)),
      1e-5);

  // The shifted factor is so ill conditioned that a preconditioned norm would stop too early.
  const Model indefinite = shifted(Model::laplacian(4), -1);
  const auto [report, x] = solve<T>(indefinite, Values(4, 1), device,
      {.method = Method::bicg,
          .preconditioner = ilu,
          .rtol = 1e-5,
          .factor = {.shift = Shift::nonzero}});
  EXPECT_EQ(report.converged(), relative_error(indefinite.times(x), Values(4, 1)) <= 1e-5);
}

DEVICE_TEST(Preconditioners, IluOfATridiagonalMatrixLeavesOneOrTwoSteps) {
  Random random(6);
  const Model model = Model::laplacian(10'000);
  const Values b = model.times(random_values<T>(random, 10'000));
  for (const Preconditioner kind : {ilu, icc}) {
    EXPECT_LE(
        solve_under<T>(Op::plain, model, b, {.preconditioner = kind}, device).report.iterations, 2);
  }
}

DEVICE_TEST(Preconditioners, IccCgTakesAsManyStepsAsPetsc) {
  const Matrix<T> A = generate<T>("diffusion3d:32", device);
  Vector<T> b = A.left_vector();
  Vector<T> x = A.right_vector();
  multiply(A, random_vector<T>(x.shape(), device), b);
  const auto steps = [&](const std::string& more) {
    return Solver(A, Options::parse("-pc_type icc -ksp_norm_type unpreconditioned " + more))
        .solve(b, x)
        .iterations;
  };
  EXPECT_EQ(steps(""), 35);
  EXPECT_EQ(steps("-mat_solve_storage_format csr"), 35);
  EXPECT_EQ(steps("-pc_type bjacobi -sub_pc_type icc"), 35);
  EXPECT_LT(steps("-pc_type asm -sub_pc_type icc -sub_pc_factor_levels 1"), 35);
  EXPECT_LT(steps("-pc_factor_levels 1"), 35);
  EXPECT_LT(steps("-pc_factor_mat_ordering_type multicolor"), 70);
}

DEVICE_TEST(Preconditioners, AnEmptySystemIsSolvedInNoSteps) {
  const Matrix<T> A = matrix_of<T>({{0, 0}}, device);
  Vector<T> x = A.right_vector();
  for (const Preconditioner kind : all_preconditioners) {
    const Report report = Solver(A, {.preconditioner = kind}).solve(A.left_vector(), x);
    EXPECT_TRUE(report.converged()) << name(kind);
    EXPECT_EQ(report.iterations, 0);
  }
}

DEVICE_TEST(Preconditioners, MisuseIsRefused) {
  const Model model = Model::dense({{4, -1, 0}, {-2, 4, -1}, {0, -2, 4}});
  const auto with = [&](const char* text) {
    return [&, text] { solve<T>(model, {2, 3, 8}, device, Options::parse(text)); };
  };
  EXPECT_THAT(with("-pc_type icc"), Refuses("Hermitian"));
  EXPECT_THAT(with("-pc_type cholesky"), Refuses("Hermitian"));
  EXPECT_THAT(with("-pc_type pbjacobi -mat_block_size 2"), Refuses("2", "divide", "3 rows"));
  EXPECT_THAT(with("-pc_type pbjacobi -mat_block_size 33"), Refuses("33", "32"));
  EXPECT_THAT(with("-pc_type pbjacobi -mat_block_size 0"), Refuses("block"));
  EXPECT_THAT(with("-pc_type sor -pc_sor_omega 2"), Refuses("-pc_sor_omega"));
  EXPECT_THAT(with("-pc_type sor -pc_sor_omega 0"), Refuses("-pc_sor_omega"));
  EXPECT_THAT(with("-pc_type sor -pc_sor_its 0"), Refuses("-pc_sor_its"));
  EXPECT_THAT(with("-pc_type ilu -pc_factor_levels -1"), Refuses("-pc_factor_levels"));
  EXPECT_THAT(with("-pc_factor_mat_ordering_type multicolour"), Refuses("nearest is multicolor"));
}

TEST(PreconditionerOptions, HavePetscsNames) {
  const Options options = Options::parse(
      "-ksp_type preonly -pc_type ilu -pc_factor_levels 2 -pc_factor_mat_ordering_type nd "
      "-pc_factor_shift_type POSITIVE_DEFINITE -pc_factor_shift_amount 0.25 -pc_factor_zeropivot "
      "1e-9 "
      "-mat_solve_storage_format csr -mat_block_size 3 -pc_sor_omega 1.5 -pc_sor_its 4");
  EXPECT_EQ(options.method, Method::preonly);
  EXPECT_EQ(options.preconditioner, ilu);
  EXPECT_EQ(options.factor.levels, 2);
  EXPECT_EQ(options.factor.ordering, Ordering::nd);
  EXPECT_EQ(options.factor.shift, Shift::positive_definite);
  EXPECT_EQ(options.factor.shift_amount, 0.25);
  EXPECT_EQ(options.factor.zero_pivot, 1e-9);
  EXPECT_EQ(options.factor.layout, SolveLayout::csr);
  EXPECT_EQ(options.block_size, 3);
  EXPECT_EQ(options.sor.omega, 1.5);
  EXPECT_EQ(options.sor.iterations, 4);
  EXPECT_EQ(Options::parse("-pc_sor_forward").sor.sweep, SorSweep::forward);
  EXPECT_EQ(Options::parse("-pc_sor_backward").sor.sweep, SorSweep::backward);
  EXPECT_EQ(Options::parse("-pc_sor_forward -pc_sor_symmetric").sor.sweep, SorSweep::symmetric);
  EXPECT_EQ(
      Options::parse("-mat_cusparse_solve_storage_format csr").factor.layout, SolveLayout::csr);
  for (const Preconditioner kind : all_preconditioners) {
    EXPECT_EQ(Options::parse("-pc_type " + std::string(name(kind))).preconditioner, kind);
  }
}

SCALAR_TEST(Preconditioners, OneAppliedByItselfInvertsEachOpOrNamesItsPivot) {
  for_seeds([&](Random& random) {
    const Model model = dominant<T>(random, 20, Op::plain);
    const Op op = any_of(random, all_ops);
    const Values expected = random_values<T>(random, 40);
    const Matrix<T> A = matrix_of<T>(model, device);
    Vector<T> y = A.right_vector(2);
    Solver<T>({A, op}, {.preconditioner = Preconditioner::lu})
        .precondition(vector_of<T>(model.under(op).times(expected), device, 2), y);
    EXPECT_LE(relative_error(values_of(y), expected), 100 * epsilon<T>);
  });
  Solver singular(matrix_of<T>(Model::dense({{1, 1}, {1, 1}}), device),
      {.preconditioner = Preconditioner::ilu});
  Vector<T> y(2, device);
  EXPECT_THAT([&] { singular.precondition(Vector<T>(2, device), y); }, Refuses("row 1"));
}

}  // namespace
}  // namespace sparsa::test
