// -pc_type gamg
#include "solver/systems.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/matrix_ops.hpp"
#include "sparsa/multiply.hpp"
#include "support/fixture.hpp"
#include "support/oracle.hpp"

namespace sparsa::test {
namespace {

/// With levels even on small matrices.
Options gamg(const std::string& more = "") {
  return Options::parse("-pc_type gamg -pc_gamg_coarse_eq_limit 12 " + more);
}

/// The steps to solve for random columns, whose residual is checked by a multiply.
template <Scalar T>
int steps_for(Solver<T>& solver, MatrixView<std::type_identity_t<T>> A, Offset columns = 1) {
  Vector<T> b = A.matrix.left_vector(columns);
  multiply<T>(A, random_vector<T>(b.shape(), b.device()), b);
  Vector<T> x = A.matrix.right_vector(columns);
  const Report report = solver.solve(b, x);
  EXPECT_TRUE(report.converged()) << name(report.reason);
  Vector<T> image = A.matrix.left_vector(columns);
  multiply<T>(A, x, image);
  EXPECT_LE(relative_error(values_of(image), values_of(b)), 2 * default_rtol<T>);
  return report.iterations;
}

template <Scalar T>
int steps_for(const Matrix<T>& A, const Options& options = gamg()) {
  Solver solver(A, options);
  return steps_for(solver, A);
}

/// A random connected graph's Laplacian, plus `ground` on the first diagonal entry.
Model network(Random& random, Offset n, double ground) {
  Model model{{n, n}};
  model.entries[{0, 0}] = ground;
  for (Offset i = 1; i < n; ++i) {
    for (Offset link = uniform(random, 1, 2); link > 0; --link) {
      const Offset j = uniform(random, std::max<Offset>(i - 9, 0), i - 1);
      const auto weight = static_cast<double>(uniform(random, 1, 20));
      for (const auto& [from, to] : {std::pair{i, j}, {j, i}}) {
        model.entries[{from, to}] -= weight;
        model.entries[{from, from}] += weight;
      }
    }
  }
  return model;
}

Model path_without_ends(Offset n) {
  Model model = Model::laplacian(n);
  model.entries[{0, 0}] = model.entries[{n - 1, n - 1}] = 1;
  return model;
}

/// On n x n nodes, with the middle of `stencil` on the diagonal.
Model grid_of(Offset n, const std::array<std::array<double, 3>, 3>& stencil) {
  Model model{{n * n, n * n}};
  for (Offset row = 0; row < n * n; ++row) {
    for (int k = 0; k < 9; ++k) {
      const Offset i = row / n + k / 3 - 1, j = row % n + k % 3 - 1;
      if (i >= 0 && i < n && j >= 0 && j < n && stencil[k / 3][k % 3] != 0)
        model.entries[{row, i * n + j}] = stencil[k / 3][k % 3];
    }
  }
  return model;
}

Model stretched(Offset n, double x, double y) {
  return grid_of(n, {{{0, -y, 0}, {-x, 2 * (x + y), -x}, {0, -y, 0}}});
}

SCALAR_TEST(Multigrid, SolvesRandomSystemsEachWayRound) {
  for_seeds([&](Random& random) {
    const Offset n = uniform(random, 1, 150);
    const Model model =
        dominant<T>(random, n, uniform(random, 0, 1) == 0 ? Op::plain : Op::adjoint);
    Options options = gamg();
    options.method = general_methods.at(uniform(random, 0, general_methods.size() - 1));
    options.block_size = n % 2 == 0 ? 2 : 1;
    options.multigrid.prolongator_smooths = static_cast<int>(uniform(random, 0, 2));
    options.multigrid.smoother_steps = static_cast<int>(uniform(random, 1, 3));
    const Op op = all_ops.at(uniform(random, 0, 2));
    const Offset columns = uniform(random, 1, 3);
    const Values solution = random_values<T>(random, n * columns);
    const Matrix<T> A = matrix_of<T>(model, device);
    Vector<T> x = A.right_vector(columns);
    const Report report =
        Solver<T>({A, op}, options)
            .solve(vector_of<T>(model.under(op).times(solution), device, columns), x);
    EXPECT_TRUE(report.converged()) << name(report.reason);
    EXPECT_LE(relative_error(values_of(x), solution), 100 * default_rtol<T>);
  });
}

SCALAR_TEST(Multigrid, TheCycleOfTheAdjointIsTheAdjointOfTheCycle) {
  for_seeds([&](Random& random) {
    const bool is_hermitian = uniform(random, 0, 1) == 0;
    const Matrix<T> A =
        matrix_of<T>(dominant<T>(random, 90, is_hermitian ? Op::adjoint : Op::plain), device);
    const Vector<T> u = vector_of<T>(random_values<T>(random, 90), device);
    const Vector<T> v = vector_of<T>(random_values<T>(random, 90), device);
    const auto cycled = [&](Op op, const Vector<T>& b) {
      Vector<T> x = A.right_vector();
      Solver<T>({A, op}, gamg("-ksp_type preonly")).precondition(b, x);
      return x;
    };
    const Vector<T> Mv = cycled(Op::plain, v);
    EXPECT_LE(std::abs(dot(u, Mv) - dot(cycled(is_hermitian ? Op::plain : Op::adjoint, u), v)),
        100 * epsilon<T> * norm(u) * norm(Mv));
  });
}

DEVICE_TEST(Multigrid, OneLevelIsThePolynomialOfItsSmoother) {
  // The l1 diagonal of [2 -1; -1 2] is 3, so from b = (1, 1) a step leaves 2/3 of the error.
  const Options options = gamg(
      "-ksp_type preonly -pc_mg_levels 1 -mg_coarse_pc_type jacobi "
      "-mg_levels_ksp_type richardson -mg_levels_ksp_max_it 3");
  const double expected = 1 - std::pow(2.0 / 3, 6);
  EXPECT_LE(relative_error(
                solve<T>(Model::laplacian(2), {1, 1}, device, options).x, {expected, expected}),
      1e-14);
  const Model swapped = Model::dense({{0, 2, 0}, {1, 0, 0}, {0, 1, 4}});
  EXPECT_LE(
      relative_error(solve<T>(swapped, {4, 1, 14}, device, gamg("-ksp_type preonly")).x, {1, 2, 3}),
      1e-14);
}

DEVICE_TEST(Multigrid, StepsBarelyGrowWithSizeAnisotropyOrJumps) {
  for (const std::string model : {"diffusion3d", "anisotropic3d", "jumps3d", "convection3d"}) {
    for (const char* size : {":12", ":24"})
      EXPECT_LE(steps_for(generate<T>(model + size, device)), 15) << model << size;
  }
  EXPECT_LE(
      steps_for(generate<T>("diffusion3d:16", device), gamg("-mg_levels_ksp_type richardson")), 18);
  EXPECT_LE(
      steps_for(generate<T>("anisotropic3d:16", device), gamg("-pc_gamg_threshold 0.02")), 18);
}

DEVICE_TEST(Multigrid, TakesStrongConvectionAndStretchedBilinearElements) {
  for (const double wind : {3.0, 10.0, 1000.0}) {
    const Model upwind =
        grid_of(60, {{{0, -1 - wind / 2, 0}, {-1 - wind, 4 + 1.5 * wind, -1}, {0, -1, 0}}});
    EXPECT_LE(solve<T>(upwind, Values(3600, 1), device, gamg()).report.iterations, 20) << wind;
  }
  const Model thin = grid_of(60, {{{-1, 2, -1}, {-4, 8.001, -4}, {-1, 2, -1}}});
  EXPECT_LE(solve<T>(thin, Values(3600, 1), device, gamg()).report.iterations, 20);
}

DEVICE_TEST(Multigrid, HubsDoNotFillTheNextLevelIn) {
  constexpr Offset n = 4000;
  Model model{{n, n}};
  Random random(1);  // NOLINT(*-msc32-*, *-msc51-*, *-random-generator-seed)
  for (Offset link = 0; link < 4 * n; ++link) {
    const Offset i = link % n, u = uniform(random, 0, n - 1), j = u * u * u / (n * n);
    for (const auto& [from, to] : {std::pair{i, j}, {j, i}}) {
      model.entries[{from, to}] -= 1;
      model.entries[{from, from}] += 1.001;
    }
  }
  testing::internal::CaptureStdout();
  EXPECT_LE(steps_for(matrix_of<T>(model, device), gamg("-ksp_view")), 25);
  EXPECT_THAT(
      testing::internal::GetCapturedStdout(), testing::ContainsRegex("complexity [123]\\."));
}

DEVICE_TEST(Multigrid, AggregatesThatNoLongerSuitAreReplaced) {
  const auto steps_after_turns = [&](const std::string& options) {
    Matrix<T> A = matrix_of<T>(stretched(60, 1, 1e-3), device);
    Solver solver(A, gamg(options));
    std::array<int, 3> steps{};
    for (int& count : steps) {
      count = steps_for(solver, A);
      overwrite(A, stretched(60, 1e-3, 1));
    }
    return steps;
  };
  const auto [first, turned, later] = steps_after_turns("");
  EXPECT_GT(turned, 3 * first);
  EXPECT_LE(later, first + 2);
  EXPECT_EQ(steps_after_turns("-pc_gamg_reuse_interpolation false")[1], later);
  EXPECT_EQ(steps_after_turns("-ksp_max_it 30")[1], later);
}

COMPLEX_TEST(Multigrid, KeepsAComplexSymmetricMatrixFitForCg) {
  const Matrix<T> A = generate<T>("helmholtz3d:12", device);
  EXPECT_LE(steps_for(A, gamg("-ksp_type cg -ksp_cg_type symmetric")), 15);
}

DEVICE_TEST(Multigrid, RigidBodyModesAreTheNullSpaceOfAFreeTruss) {
  constexpr Offset side = 5;
  constexpr Offset nodes = 60 * side;
  const auto position = [](Offset node) {
    const auto line = node / side;
    return std::array{1e3 + static_cast<double>(node % side), static_cast<double>(line)};
  };
  Model model{{2 * nodes, 2 * nodes}};
  Values coordinates(2 * nodes);
  for (Offset i = 0; i < nodes; ++i) {
    for (int a = 0; a < 2; ++a) coordinates[a * nodes + i] = position(i)[a];
    for (Offset j = 0; j < nodes; ++j) {
      const std::array bar{position(j)[0] - position(i)[0], position(j)[1] - position(i)[1]};
      for (int k = 0; k < 4 && std::hypot(bar[0], bar[1]) < 1.5; ++k) {
        model.entries[{2 * i + k / 2, 2 * j + k % 2}] -= bar[k / 2] * bar[k % 2];
        model.entries[{2 * i + k / 2, 2 * i + k % 2}] += bar[k / 2] * bar[k % 2];
      }
    }
  }
  const Vector<T> modes = rigid_body_modes(vector_of<T>(coordinates, device, 2));
  ASSERT_EQ(modes.cols(), 3);
  EXPECT_EQ(model.times(values_of(modes)), Values(modes.size()));

  // Held at one end, the beam bends, which translations alone describe badly.
  for (Offset i = 0; i < 2 * side; ++i) model.entries[{i, i}] += 1e3;
  const Matrix<T> A = matrix_of<T>(model, device);
  Solver solver(A, gamg("-mat_block_size 2"));
  const int without = steps_for(solver, A);
  solver.set_near_null_space(modes);
  EXPECT_LE(steps_for(solver, A), 2 * without / 3);
}

SCALAR_TEST(Multigrid, AnyScaleAndSignWillDo) {
  const int plain = steps_for(generate<T>("diffusion2d:24", device));
  const double extreme = sizeof(Real<T>) == 4 ? 1e30 : 1e200;
  for (const double factor : {-1.0, 1e30, 1e-30, extreme, 1 / extreme}) {
    Matrix<T> A = generate<T>("diffusion2d:24", device);
    scale(A, static_cast<Real<T>>(factor));
    Vector<T> b = A.left_vector();
    Vector<T> x = A.right_vector();
    const Vector<T> solution = random_vector<T>(x.shape(), device);
    multiply(A, solution, b);
    EXPECT_NEAR(Solver(A, gamg()).solve(b, x).iterations, plain, 1) << factor;
    EXPECT_LE(relative_error(values_of(x), values_of(solution)), 1000 * default_rtol<T>) << factor;
  }
}

DEVICE_TEST(Multigrid, SolvesSingularSystemsThatHaveASolution) {
  const Values x = solve<T>(path_without_ends(3), {1, 0, -1}, device, gamg()).x;
  EXPECT_LE(relative_error({x[0] - x[1], x[2] - x[1]}, {1, -1}), 1e-8);
  const Matrix<T> path = matrix_of<T>(path_without_ends(10'000), device);
  EXPECT_LE(steps_for(path), 25);
  EXPECT_LE(steps_for(path, gamg("-ksp_constant_null_space")), 25);
  for_seeds([&](Random& random) {
    const Model model = network(random, uniform(random, 2, 400), 0);
    Options options = gamg();
    options.multigrid.coarse_limit = uniform(random, 1, 30);
    EXPECT_LE(steps_for(matrix_of<T>(model, device), options), 25);
  });
}

DEVICE_TEST(Multigrid, SinglePrecisionCostsNoStepsHoweverIllConditioned) {
  for_seeds([&](Random& random) {
    const Model model = network(random, 500, std::pow(10.0, -uniform(random, 0, 7)));
    const Values b = random_values<T>(random, 500);
    const std::string method = uniform(random, 0, 1) == 0 ? "-ksp_type cg" : "-ksp_type gmres";
    const Report full =
        solve<T>(model, b, device, gamg(method + " -pc_gamg_precision full")).report;
    const Report rounded = solve<T>(model, b, device, gamg(method)).report;
    if (!full.converged()) return;
    EXPECT_TRUE(rounded.converged()) << name(rounded.reason);
    if (full.reason == Reason::converged_rtol && full.iterations < 25) {
      EXPECT_LE(rounded.iterations, full.iterations + 2);
    }
  });
}

DEVICE_TEST(Multigrid, MatricesThatDoNotCoarsenAreSmoothed) {
  Model model{{2000, 2000}};
  for (Offset i = 0; i < 2000; ++i) model.entries[{i, i}] = 1 + static_cast<double>(i);
  EXPECT_EQ(steps_for(matrix_of<T>(model, device)), 2);
  for (Offset i = 1; i < 2000; ++i) model.entries[{0, i}] = model.entries[{i, 0}] = -0.01;
  EXPECT_LE(steps_for(matrix_of<T>(model, device)), 6);
  EXPECT_LE(steps_for(generate<T>("rmat:11", device)), 12);
  EXPECT_TRUE(solve<T>({{0, 0}}, {}, device, gamg()).report.converged());
  model.entries[{5, 5}] = std::nan("");
  EXPECT_EQ(
      solve<T>(model, Values(2000, 1), device, gamg()).report.reason, Reason::diverged_nanorinf);
}

SCALAR_TEST(Multigrid, FollowsNewValuesUnlessFrozen) {
  Matrix<T> A = generate<T>("diffusion3d:12", device);
  const Vector<T> b = random_vector<T>({A.rows(), 1}, device);
  Vector<T> x = A.right_vector();
  Solver solver(A, gamg());
  const int steps = solver.solve(b, x).iterations;
  expect_free_repeat(solver, b, x);
  Vector<T> quarter = vector_of<T>(values_of(x), device);
  scale(quarter, 0.25);
  scale(A, 4);
  EXPECT_EQ(solver.solve(b, x).iterations, steps);
  EXPECT_LE(relative_error(values_of(x), values_of(quarter)), 100 * epsilon<T>);

  shift(A, 100);
  solver.reuse_preconditioner(true);
  const int frozen = steps_for(solver, A);
  solver.reuse_preconditioner(false);
  EXPECT_LE(steps_for(solver, A, 3), frozen / 2);
}

DEVICE_TEST(Multigrid, TwoSolversOfALongChainHaveTheSameHistory) {
  const Matrix<T> A = matrix_of<T>(Model::laplacian(30'000), device);
  const Vector<T> b = random_vector<T>({A.rows(), 1}, device);
  Vector<T> x = A.right_vector();
  Options options = gamg("-ksp_rtol 1e-6");
  options.history = true;
  const Report first = Solver(A, options).solve(b, x);
  EXPECT_TRUE(first.converged());
  EXPECT_LE(first.iterations, 40);
  EXPECT_EQ(Solver(A, options).solve(b, x).history, first.history);
}

DEVICE_TEST(Multigrid, StiffLinksInASoftChainEndAtThePrecisionLimit) {
  Model chain = Model::laplacian(200);
  for (Offset i = 0; i < 200; i += 4) {
    chain.entries[{i, i}] = chain.entries[{i + 1, i + 1}] = 1 + 1e7;
    chain.entries[{i, i + 1}] = chain.entries[{i + 1, i}] = -1e7;
  }
  EXPECT_EQ(solve<T>(chain, Values(200, 1), device, gamg()).report.reason,
      Reason::converged_precision_limit);
}

DEVICE_TEST(Multigrid, ViewListsTheLevelsAndMisuseIsNamed) {
  const Matrix<T> A = matrix_of<T>(Model::laplacian(100), device);
  testing::internal::CaptureStdout();
  steps_for(A, gamg("-ksp_view"));
  EXPECT_THAT(testing::internal::GetCapturedStdout(),
      testing::AllOf(testing::HasSubstr("level 0: rows=100, nonzeros=298"),
          testing::HasSubstr("in single precision"), testing::HasSubstr("operator complexity 1.")));

  EXPECT_THAT([&] { steps_for(A, gamg("-mat_block_size 3")); }, Refuses("3", "100 rows"));
  EXPECT_THAT([&] { Solver(A).set_near_null_space(Vector<T>(99, device)); }, Refuses("99", "100"));
  EXPECT_THAT(
      [&] { static_cast<void>(rigid_body_modes(Vector<T>({5, 4}, device))); }, Refuses("5 x 4"));
  EXPECT_THAT([] { gamg("-mg_levels_pc_type sor"); }, Refuses("sor", "jacobi"));
  EXPECT_THAT([] { gamg("-mg_levels_ksp_max_it 0"); }, Refuses("-mg_levels_ksp_max_it"));
}

}  // namespace
}  // namespace sparsa::test
