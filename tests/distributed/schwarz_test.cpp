#include <set>

#include "distributed/world.hpp"
#include "solver/systems.hpp"
#include "sparsa/generate.hpp"

namespace sparsa::test {
namespace {

/// By elimination, which a dominant matrix can do without pivots.
Values solve_on(const Model& model, const std::vector<Offset>& rows, Values b) {
  const auto n = std::ssize(rows);
  std::vector<Values> A(n, Values(n));
  for (Offset i = 0; i < n * n; ++i) {
    const auto entry = model.entries.find({rows[i / n], rows[i % n]});
    if (entry != model.entries.end()) A[i / n][i % n] = entry->second;
  }
  for (Offset k = 0; k < n; ++k) {
    for (Offset i = 0; i < n; ++i) {
      if (i == k) continue;
      const Value factor = A[i][k] / A[k][k];
      for (Offset j = k; j < n; ++j) A[i][j] -= factor * A[k][j];
      b[i] -= factor * b[k];
    }
  }
  for (Offset i = 0; i < n; ++i) b[i] /= A[i][i];
  return b;
}

std::vector<Offset> subdomain(const Model& model, Offset first, Offset end, int overlap) {
  std::set<Offset> rows;
  for (Offset row = first; row < end; ++row) rows.insert(row);
  for (int step = 0; step < overlap; ++step) {
    const std::set<Offset> before = rows;
    for (const auto& [at, value] : model.entries) {
      if (before.contains(at.first)) rows.insert(at.second);
    }
  }
  return {rows.begin(), rows.end()};
}

/// The sum over the blocks of R^T op(A_i)^-1 R x, with either R narrowed to the block's own rows.
Values schwarz(const Model& model, Op op, const Split& split, SchwarzOptions how, const Values& x) {
  using enum SchwarzType;
  Values y(x.size());
  for (int rank = 0; rank < world().size(); ++rank) {
    const auto owns = [&](Offset row) {
      return split.starts[rank] <= row && row < split.starts[rank + 1];
    };
    const auto rows = subdomain(model, split.starts[rank], split.starts[rank + 1], how.overlap);
    Values b;
    for (const Offset row : rows)
      b.push_back(owns(row) || how.type == basic || how.type == restricted ? x[row] : 0);
    const Values local = solve_on(model.under(op), rows, b);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (owns(rows[i]) || how.type == basic || how.type == interpolate) y[rows[i]] += local[i];
    }
  }
  return y;
}

SCALAR_TEST(Schwarz, IsTheSumOfItsBlocksInversesAlsoWithNewValues) {
  for_seeds([&](Random& random) {
    const Offset n = uniform(random, 1, 40);
    Model model = dominant<T>(random, n, Op::plain);
    const Split split = Split::at_random(random, n);
    const Op op = all_ops[uniform(random, 0, 2)];
    const SchwarzOptions how{
        static_cast<int>(uniform(random, 0, 2)), static_cast<SchwarzType>(uniform(random, 1, 4))};
    auto A = distribute<T>(model, split, split, device);
    Solver<T> solver({A, op}, {.method = Method::gmres,
                                  .preconditioner = Preconditioner::schwarz,
                                  .sub = {.preconditioner = Preconditioner::lu},
                                  .schwarz = how});
    for (int round = 0; round < 2; ++round) {
      Values x = random_values<T>(random, n);
      Values expected = schwarz(model, op, split, how, x);
      const Values second = random_values<T>(random, n);
      std::ranges::copy(schwarz(model, op, split, how, second), std::back_inserter(expected));
      std::ranges::copy(second, std::back_inserter(x));
      Vector<T> y = A.right_vector(2);
      solver.precondition(distribute<T>(x, split, device, 2), y);
      EXPECT_THAT(values_of(y), testing::Pointwise(testing::Truly([](const auto& pair) {
        return std::abs(std::get<0>(pair) - std::get<1>(pair)) < 200 * epsilon<T>;
      }),
                                    split.part(expected)));

      for (auto& [at, value] : model.entries) value *= at.first == at.second ? 3 : -2;
      A.set_values(as<T>(OwnCsr(model, split).values));
    }
  });
}

int steps(const DistributedMatrix<double>& A, const std::string& options) {
  Vector<double> x = A.right_vector();
  const Report report =
      Solver(A, Options::parse(options))
          .solve(random_vector<double>({A.rows().count(), 1}, A.device(), A.rows().first()), x);
  EXPECT_TRUE(report.converged()) << options;
  return report.iterations;
}

DEVICE_TEST(Schwarz, OverlapAndStrongerBlocksSaveSteps) {
  const auto A = generate<T>(world(), "diffusion2d:40", device);
  const int blocks = steps(A, "-ksp_type gmres -pc_type bjacobi -sub_pc_type lu");
  EXPECT_LT(steps(A, "-ksp_type cg -pc_type bjacobi -sub_pc_type icc"),
      steps(A, "-ksp_type cg -pc_type jacobi"));
  EXPECT_EQ(steps(A, "-ksp_type cg -pc_type icc"),
      steps(A, "-ksp_type cg -pc_type bjacobi -sub_pc_type icc"));
  EXPECT_LT(steps(A, "-ksp_type cg -pc_type asm -sub_pc_type gamg"),
      steps(A, "-ksp_type cg -pc_type icc"));
  EXPECT_EQ(steps(A, "-pc_type lu"), 1);
  if (world().is_alone()) return;
  EXPECT_LT(
      steps(A, "-ksp_type gmres -pc_type asm -pc_asm_overlap 3 -sub_pc_type lu"), blocks * 2 / 3);
}

DEVICE_TEST(Schwarz, MultigridBlocksTakeTheirPartOfTheNearNullSpace) {
  const auto A = generate<T>(world(), "elasticity3d:8", device);
  Values coordinates;
  for (const Offset stride : {1, 8, 64}) {
    for (Offset row = A.rows().first(); A.rows().owns(row); row += 3)
      coordinates.emplace_back(row / 3 / stride % 8);
  }
  Solver solver(A, Options::parse("-ksp_type cg -pc_type asm -sub_pc_type gamg -mat_block_size 3"));
  solver.set_near_null_space(rigid_body_modes(vector_of<T>(coordinates, device, 3)));
  Vector<T> x = A.right_vector();
  const Report report =
      solver.solve(random_vector<T>({A.rows().count(), 1}, device, A.rows().first()), x);
  EXPECT_TRUE(report.converged());
  EXPECT_LT(report.iterations, steps(A, "-ksp_type cg -pc_type jacobi") * 3 / 4);
}

DEVICE_TEST(Schwarz, AZeroPivotOnOneRankFailsTheSolveOnAllAndNamesItsRow) {
  Model model = Model::laplacian(12);
  model.entries[{11, 11}] = model.entries[{11, 10}] = 0;
  const Split split = Split::evenly(12);
  auto A = distribute<T>(model, split, split, device);
  Solver solver(A, {.method = Method::gmres, .preconditioner = Preconditioner::bjacobi});
  const Vector<T> b = distribute<T>(Values(12, 1), split, device);
  Vector<T> x = A.right_vector();
  const Report report = solver.solve(b, x);
  EXPECT_EQ(report.reason, Reason::diverged_pc_failed);
  EXPECT_THAT(report.failure, testing::HasSubstr("zero pivot in row 11"));

  A.set_values(as<T>(OwnCsr(Model::laplacian(12), split).values));
  EXPECT_TRUE(solver.solve(b, x).converged());
}

}  // namespace
}  // namespace sparsa::test
