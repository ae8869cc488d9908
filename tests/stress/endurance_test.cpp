#include <malloc.h>

#include <thread>

#include "solver/systems.hpp"
#include "sparsa/sparsa.hpp"
#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

DEVICE_TEST(Endurance, TenThousandNewValuesAndSolvesHoldMemoryFlat) {
  Matrix<T> A = generate<T>("diffusion2d:12", device);
  const Vector<T> b = random_vector<T>({144, 1}, device);
  Vector<T> x = A.right_vector();
  std::vector<Solver<T>> solvers;
  for (const char* options : {"-ksp_type gmres -pc_type ilu", "-ksp_type cg -pc_type icc",
           "-ksp_type cg -pc_type gamg", "-pc_type lu"})
    solvers.emplace_back(A, Options::parse(options));
  const auto cycle = [&](int count) {
    for (int turn = 0; turn < count; ++turn) {
      shift(A, turn / 4 % 2 == 0 ? 1 : -1);
      ASSERT_TRUE(solvers[turn % 4].solve(b, x).converged());
    }
  };
  cycle(400);
  const std::size_t on_device = device.memory_use().bytes;
  const std::size_t on_heap = mallinfo2().uordblks;
  cycle(shortened(10'000));
  EXPECT_EQ(device.memory_use().bytes, on_device);
  EXPECT_LT(
      mallinfo2().uordblks, on_heap + 40'000);  // A leak of the smallest block would be 80 kB.
}

DEVICE_TEST(Endurance, SolversOnSeparateThreadsShareAMatrixAndKeepTheirBits) {
  const Model model = model_of(generate<T>("diffusion3d:12", Device::cpu()));
  const Values b(model.shape.rows, 1);
  const std::array all_options{"-ksp_type cg -pc_type gamg", "-ksp_type bicg -pc_type ilu",
      "-ksp_type gmres -pc_type sor", "-ksp_type lsqr", "-pc_type cholesky", ""};
  const Matrix<T> A = matrix_of<T>(model, device);
  std::vector<Values> found(all_options.size());
  {
    std::vector<std::jthread> threads;
    threads.reserve(found.size());
    for (std::size_t k = 0; k < found.size(); ++k) {
      threads.emplace_back([&, k] {
        set_threads(1);
        for (int turn = 0; turn < 3; ++turn) {
          Vector<T> x = A.right_vector();
          EXPECT_TRUE(Solver(A, Options::parse(all_options[k]))
                  .solve(vector_of<T>(b, device), x)
                  .converged());
          found[k] = values_of(x);
        }
      });
    }
  }
  for (std::size_t k = 0; k < found.size(); ++k)
    EXPECT_EQ(found[k], solve<T>(model, b, device, Options::parse(all_options[k])).x)
        << all_options[k];
}

/// Each keeps the matrix dominant, and is done to it and to its model.
template <Scalar T>
void change_at_random(Random& random, Matrix<T>& A, Model& model) {
  const auto each = [&](const auto& change) {
    for (auto& [at, value] : model.entries) value = change(at.first, at.second, value);
  };
  const auto row = static_cast<Index>(uniform(random, 0, A.rows() - 1));
  switch (uniform(random, 0, 5)) {
    case 0:
      shift(A, 2);
      return each([](Offset i, Offset j, Value v) { return i == j ? v + 2.0 : v; });
    case 1:
      scale(A, 2);
      return each([](Offset, Offset, Value v) { return 2.0 * v; });
    case 2:
      each([&](Offset i, Offset j, Value v) {
        return i != j && uniform(random, 0, 1) == 0 ? -v : v;
      });
      return overwrite(A, model);
    case 3:
      A.add_values(copy(A));
      return each([](Offset, Offset, Value v) { return v + v; });
    case 4: {
      const Value kept = model.entries[{row, row}];
      zero_rows_and_columns(A, std::array{row}, as<T>({kept})[0]);
      return each(
          [&](Offset i, Offset j, Value v) { return i != j && (i == row || j == row) ? 0 : v; });
    }
    default:
      A.set_layout(static_cast<Layout>(uniform(random, 0, 4)));
  }
}

SCALAR_TEST(Endurance, AllThatIsKeptFollowsAnySequenceOfChanges) {
  for_seeds([&](Random& random) {
    const Offset n = uniform(random, 1, 70);
    Model model = dominant<T>(random, n, uniform(random, 0, 1) == 0 ? Op::plain : Op::adjoint);
    Matrix<T> A = matrix_of<T>(model, device);
    const Product<T> square = product(transpose(A), A);
    const Factor<T> factor(A, Factorization::lu);
    const Triangular<T> lower(A, Triangle::lower);
    Solver solver(A, {.preconditioner = static_cast<Preconditioner>(uniform(random, 0, 5))});

    for (int step = 0; step < 12; ++step) {
      if (uniform(random, 0, 3) > 0) change_at_random(random, A, model);
      const Op op = all_ops[uniform(random, 0, 2)];
      const Values x = random_values<T>(random, n);
      const Vector<T> given = vector_of<T>(x, device);
      Vector<T> y = A.left_vector();
      Values expected = x;
      switch (uniform(random, 0, 4)) {
        case 0:
          multiply<T>({A, op}, given, y);
          expected = model.under(op).times(x);
          break;
        case 1:
          multiply(square.matrix(), given, y);
          expected = model.under(Op::transpose).times(model.times(x));
          break;
        case 2:
          factor.solve(vector_of<T>(model.under(op).times(x), device), y, op);
          break;
        case 3: {
          Model triangle = model;
          std::erase_if(triangle.entries,
              [](const auto& entry) { return entry.first.second > entry.first.first; });
          lower.solve(vector_of<T>(triangle.under(op).times(x), device), y, op);
          break;
        }
        default:
          EXPECT_TRUE(solver.solve(vector_of<T>(model.times(x), device), y).converged());
      }
      EXPECT_LT(relative_error(values_of(y), expected), 100 * default_rtol<T>) << "step " << step;
    }
  });
}

}  // namespace
}  // namespace sparsa::test
