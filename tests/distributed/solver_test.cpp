#include <thread>

#include "backend/faults.hpp"
#include "distributed/world.hpp"
#include "solver/systems.hpp"
#include "sparsa/matrix_ops.hpp"
#include "sparsa/mpi.hpp"

namespace sparsa::test {
namespace {

template <Scalar T>
Solved solve_across(const Model& model, Op op, const Values& b, const Split& rows,
    const Split& cols, const Device& device, const Options& options) {
  const auto A = distribute<T>(model, rows, cols, device);
  Vector<T> x = op == Op::plain ? A.right_vector() : A.left_vector();
  const Report report =
      Solver<T>({A, op}, options).solve(distribute<T>(b, op == Op::plain ? rows : cols, device), x);
  return {report, joined(values_of(x))};
}

template <Scalar T>
Solved solve_across(
    const Model& model, const Values& b, const Device& device, const Options& options = {}) {
  const Split split = Split::evenly(model.shape.rows);
  return solve_across<T>(model, Op::plain, b, split, split, device, options);
}

SCALAR_TEST(AcrossRanks, EachMethodTakesTheStepsOfOneProcess) {
  std::size_t turn = 0;
  for_seeds([&](Random& random) {
    const Method method = iterative_methods[turn++ % iterative_methods.size()];
    const Offset n = uniform(random, 1, 80);
    const Model model = dominant<T>(random, n, needs_hermitian(method) ? Op::adjoint : Op::plain);
    const Op op = all_ops[uniform(random, 0, 2)];
    const Values x = random_values<T>(random, n);
    const Values b = model.under(op).times(x);
    const Split split = Split::at_random(random, n);
    const Options options{
        .method = method, .preconditioner = Preconditioner::jacobi, .gmres = {.restart = 10}};
    const Solved alone = solve<T>(model.under(op), b, device, options);
    const Solved shared = solve_across<T>(model, op, b, split, split, device, options);
    EXPECT_TRUE(shared.report.converged()) << name(method);
    EXPECT_NEAR(
        shared.report.iterations, alone.report.iterations, 1 + alone.report.iterations / 10.0)
        << name(method);
    EXPECT_LT(relative_error(shared.x, x), 100 * default_rtol<T>) << name(method);
    EXPECT_NEAR(shared.report.relative_residual, relative_error(model.under(op).times(shared.x), b),
        20 * epsilon<T>);
  });
}

SCALAR_TEST(AcrossRanks, EveryPreconditionerServesBlocksOfRightHandSides) {
  using enum Preconditioner;
  constexpr std::array kinds{none, pbjacobi, sor, ilu, icc, lu, cholesky, gamg, bjacobi, schwarz};
  std::size_t turn = 0;
  for_seeds([&](Random& random) {
    const Preconditioner kind = kinds[turn % kinds.size()];
    const Method method =
        std::array{Method::automatic, Method::bicg, Method::gmres}[turn++ / kinds.size() % 3];
    const Offset n = 2 * uniform(random, 1, 30);
    const Model model = dominant<T>(random, n, Op::adjoint);
    const Split split = Split::at_random(random, n, 2);
    const Values x = random_values<T>(random, 2 * n);
    const auto A = distribute<T>(model, split, split, device);
    Vector<T> found = A.right_vector(2);
    const Report report = Solver(A, {.method = method, .preconditioner = kind, .block_size = 2})
                              .solve(distribute<T>(model.times(x), split, device, 2), found);
    EXPECT_TRUE(report.converged()) << name(method) << ' ' << name(kind) << ' ' << report.failure;
    axpy(-1, distribute<T>(x, split, device, 2), found);
    EXPECT_LT(norm(world(), found, Norm::infinity), 1000 * default_rtol<T>) << name(kind);
  });
}

DEVICE_TEST(AcrossRanks, LeastSquaresAgreeWithOneProcess) {
  for_seeds([&](Random& random) {
    const Offset n = uniform(random, 1, 20);
    Model model = dominant<T>(random, n, Op::plain);
    model.shape.rows += 10;
    for (Offset row = n; row < n + 10; ++row) model.entries[{row, uniform(random, 0, n - 1)}] = 3;
    const Values b = random_values<T>(random, n + 10);
    const Options options{.preconditioner = Preconditioner::jacobi};
    const Split rows = Split::at_random(random, n + 10);
    const Solved shared =
        solve_across<T>(model, Op::plain, b, rows, Split::at_random(random, n), device, options);
    const Solved alone = solve<T>(model, b, device, options);
    EXPECT_EQ(shared.report.reason, alone.report.reason);
    EXPECT_NEAR(shared.report.iterations, alone.report.iterations, 1);
    EXPECT_LT(relative_error(shared.x, alone.x), 1e-6);
  });
}

DEVICE_TEST(AcrossRanks, TheDefaultSolverSeesTheWholeMatrix) {
  Model model = Model::laplacian(12);
  const Values b(12, 1);
  EXPECT_EQ(solve_across<T>(model, b, device).report.method, Method::cg);

  // For 2 to 4 ranks, each diagonal block stays symmetric.
  model.entries[{0, 11}] = 0.5;
  EXPECT_NE(solve_across<T>(model, b, device).report.method, Method::cg);

  // No diagonal block has an entry, so only factors of the whole will do.
  Model cycle{{400, 400}};
  for (Offset row = 0; row < 400; ++row) cycle.entries[{row, (row + 201) % 400}] = row + 1;
  Random random(1);
  const Values x = random_values<T>(random, 400);
  const Solved solved = solve_across<T>(cycle, cycle.times(x), device);
  EXPECT_EQ(solved.report.preconditioner, Preconditioner::lu);
  EXPECT_LT(relative_error(solved.x, x), 1e-14);
}

DEVICE_TEST(AcrossRanks, RowsWithAPenaltyAndRoundingAreJudgedAsInOneProcess) {
  const Model penalty = Model::dense({{1e30, -1, 0}, {-1, 2, -1}, {0, -1, 2}});
  const Options options{.method = Method::cg, .preconditioner = Preconditioner::jacobi};
  EXPECT_LT(
      relative_error(solve_across<T>(penalty, {1e30, 0, 4}, device, options).x, {1, 2, 3}), 1e-8);
  EXPECT_EQ(solve_across<float>(Model::laplacian(200), Values(200, 1.0 / 3), device, options)
                .report.reason,
      Reason::converged_precision_limit);
}

DEVICE_TEST(AcrossRanks, AConstantNullSpaceIsKeptOutOfX) {
  const Model neumann = Model::dense({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}});
  const Solved solved = solve_across<T>(neumann, {1, 0, -1}, device, {.constant_null_space = true});
  EXPECT_LT(relative_error(solved.x, {1, 0, -1}), 1e-8);
}

DEVICE_TEST(AcrossRanks, NewValuesOnOneRankReachAll) {
  Model model = Model::laplacian(24);
  const Split split = Split::evenly(24);
  auto A = distribute<T>(model, split, split, device);
  const Vector<T> b = distribute<T>(Values(24, 1), split, device);
  Vector<T> x = A.right_vector();
  Solver solver(A, {.preconditioner = Preconditioner::lu});
  EXPECT_TRUE(solver.solve(b, x).converged());

  model.entries[{23, 23}] = 7;
  if (split.end() == 24) {
    A.set_values(as<T>(OwnCsr(model, split).values));
    A.diagonal_block().set_layout(Layout::ell);
  }
  EXPECT_EQ(solver.solve(b, x).iterations, 1);
  EXPECT_LT(relative_error(model.times(joined(values_of(x))), Values(24, 1)), 1e-13);
}

LinearOperator<double> as_function(const DistributedMatrix<double>& A) {
  return {.shape = A.diagonal_block().shape(),
      .device = A.device(),
      .apply = [&A](const Vector<double>& x, Vector<double>& y) { multiply(A, x, y); },
      .is_hermitian = true,
      .ranks = A.ranks()};
}

DEVICE_TEST(AcrossRanks, AnOperatorIsPreconditionedFromADistributedMatrix) {
  const Model model = Model::laplacian(30);
  const Split split = Split::evenly(30);
  const auto A = distribute<T>(model, split, split, device);
  Solver<T> solver(as_function(A), {.method = Method::cg, .preconditioner = Preconditioner::icc});
  solver.precondition_with(A);
  Vector<T> x = A.right_vector();
  EXPECT_LT(
      solver.solve(distribute<T>(Values(30, 1), split, device), x).iterations, 2 * world().size());
  EXPECT_LT(relative_error(model.times(joined(values_of(x))), Values(30, 1)), 1e-8);
}

DEVICE_TEST(AcrossRanks, ACallbackOnOneRankStopsAll) {
  const bool is_last = world().rank() == world().size() - 1;
  Options options{.method = Method::cg};
  if (is_last)
    options.on_step = [](const Step& step) {
      return step.iteration < 3 ? Next::go_on : Next::stop;
    };
  const Report stepped =
      solve_across<T>(Model::laplacian(99), Values(99, 1), device, options).report;
  EXPECT_EQ(stepped.reason, Reason::diverged_user);
  EXPECT_EQ(stepped.iterations, 3);

  options.on_step = nullptr;
  if (is_last) options.on_progress = [](const Step&) { return Next::stop; };
  EXPECT_EQ(solve_across<T>(Model::laplacian(99), Values(99, 1), device, options).report.reason,
      Reason::diverged_user);
}

DEVICE_TEST(AcrossRanks, ProgressIsShownAtTheSameStepsWhateverEachClockSays) {
  const Split split = Split::evenly(300);
  const auto A = distribute<T>(Model::laplacian(300), split, split, device);
  Vector<T> x = A.right_vector();
  Vector<T> so_far = A.right_vector();
  std::optional<Solver<T>> solver;
  Values shown;
  Options options{.method = Method::gmres, .preconditioner = Preconditioner::none};
  options.max_iterations = 100;
  options.on_progress = [&](const Step& step) {
    solver->current_solution(so_far);
    shown.emplace_back(step.iteration);
    if (world().rank() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return Next::go_on;
  };
  solver.emplace(A, options);
  EXPECT_EQ(solver->solve(distribute<T>(Values(300, 1), split, device), x).iterations, 100);
  Values expected;
  for (int rank = 0; rank < world().size(); ++rank)
    expected.insert(expected.end(), shown.begin(), shown.end());
  EXPECT_EQ(joined(shown), expected);
  EXPECT_FALSE(shown.empty());
}

DEVICE_TEST(AcrossRanks, RanksThatDisagreeAreRefused) {
  if (world().is_alone()) GTEST_SKIP() << "one rank";
  const Split split = Split::evenly(8);
  const auto A = distribute<T>(Model::laplacian(8), split, split, device);
  const bool is_odd = world().rank() == 1;
  EXPECT_THAT([&] { Solver(A, {.method = is_odd ? Method::cg : Method::gmres}); },
      Refuses("-ksp_type", "rank 0 has gmres", "rank 1 has cg"));

  Solver solver(A);
  Vector<T> x = A.right_vector();
  EXPECT_THAT([&] { return solver.solve(A.left_vector(), x, is_odd ? 0.5 : 0.25); },
      Refuses("rtol 0.25", "rtol 0.5"));
  EXPECT_THAT([&] { return solver.solve(Vector<T>(x.rows() + (is_odd ? 1 : 0), device), x); },
      Refuses("rank 1", "the right-hand side"));
  EXPECT_TRUE(solver.solve(distribute<T>(Values(8, 1), split, device), x).converged());
}

/// MPI's profiling interface lets a program count its calls.
int all_reduces = 0;

DEVICE_TEST(AcrossRanks, AFusedReductionIsOneAllReduce) {
  if (world().is_alone()) GTEST_SKIP() << "one rank";
  const auto count = [&](Method method, int steps) {
    const int before = all_reduces;
    solve_across<T>(Model::laplacian(200), Values(200, 1), device,
        {.method = method, .preconditioner = Preconditioner::jacobi, .max_iterations = steps});
    return all_reduces - before;
  };
  for (const auto& [method, each] :
      {std::pair{Method::cg, 2}, {Method::bcgs, 3}, {Method::gmres, 2}})
    EXPECT_EQ(count(method, 20) - count(method, 10), 10 * each) << name(method);
}

/// Run by itself, since it must end the job.
TEST(AcrossRanks, DISABLED_AFailureInTheMiddleOfASolveEndsTheJob) {
  const Split split = Split::evenly(30);
  const auto A = distribute<double>(Model::laplacian(30), split, split, Device::cpu());
  LinearOperator<double> failing = as_function(A);
  failing.apply = [calls = 0, apply = failing.apply](
                      const Vector<double>& x, Vector<double>& y) mutable {
    if (++calls == 4 && world().rank() == 1) throw std::runtime_error("the mesh is inverted");
    apply(x, y);
  };
  Vector<double> x = A.right_vector();
  static_cast<void>(
      Solver<double>(failing).solve(distribute<double>(Values(30, 1), split, Device::cpu()), x));
  FAIL() << "the solve returned";
}

/// All ranks go on with an incomplete factor, or the job ends: none takes another rung alone.
TEST(AcrossRanks, DISABLED_OneRankOutOfMemoryEndsTheJob) {
  constexpr Offset n = 3000;
  const Split split = Split::evenly(n);
  const auto A = distribute<double>(Model::laplacian(n), split, split, Device::cpu());
  const auto solve = [&](Solver<double>& solver, Offset columns, int failing_allocation) {
    const auto b = distribute<double>(Values(n * columns, 1), split, Device::cpu(), columns);
    Vector<double> x(b.shape(), Device::cpu());
    if (world().rank() == 1) detail::allocations_until_failure = failing_allocation;
    return solver.solve(b, x).preconditioner;
  };
  for (int turn = 1;; ++turn) {
    Solver<double> solver(A);
    ASSERT_EQ(solve(solver, 1, 0), Preconditioner::cholesky);
    ASSERT_EQ(solve(solver, 2, turn), Preconditioner::icc);
  }
}

}  // namespace
}  // namespace sparsa::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int MPI_Allreduce(
    const void* sent, void* received, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  ++sparsa::test::all_reduces;
  return PMPI_Allreduce(sent, received, count, type, op, comm);
}
