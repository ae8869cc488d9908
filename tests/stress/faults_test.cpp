#include "backend/faults.hpp"
#include "solver/systems.hpp"
#include "sparsa/sparsa.hpp"
#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

/// Makes the first allocation of attempt() fail, then the second, and so on until none does.
/// Returns how many there were. A shortened run skips some.
int fail_each_allocation(const std::function<void()>& attempt, const std::function<void()>& check) {
  const int stride = 7 / shortened(7);
  for (int turn = 1;; turn += stride) {
    SCOPED_TRACE(turn);
    detail::allocations_until_failure = turn;
    try {
      attempt();
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), Error::Kind::memory);
      EXPECT_THAT(error.what(), testing::HasSubstr("cannot allocate"));
    }
    const bool was_reached = std::exchange(detail::allocations_until_failure, 0) <= 0;
    check();
    if (!was_reached || testing::Test::HasFailure()) return turn - 1;
  }
}

const std::array all_options{"-ksp_type cg -pc_type jacobi",
    "-ksp_type gmres -pc_type ilu -pc_factor_levels 1",
    "-ksp_type bicg -pc_type icc -pc_factor_mat_ordering_type multicolor",
    "-ksp_type cg -pc_type gamg", "-ksp_type chebyshev -pc_type sor -pc_sor_its 2",
    "-ksp_type lsqr", "-pc_type lu", "-pc_type cholesky", ""};

DEVICE_TEST(Faults, AFailedAllocationInASolveIsAnErrorAndLeaksNothing) {
  const Model model = model_of(generate<T>("diffusion2d:14", Device::cpu()));
  const auto held = [&] {
    return std::pair(device.memory_use().bytes, Device::cpu().memory_use().bytes);
  };
  const auto before = held();
  for (const char* options : all_options) {
    SCOPED_TRACE(options);
    const int count = fail_each_allocation(
        [&] {
          EXPECT_TRUE(
              solve<T>(model, Values(196, 1), device, Options::parse(options)).report.converged());
        },
        [&] { EXPECT_EQ(held(), before); });
    EXPECT_GT(count, 10);
  }
}

DEVICE_TEST(Faults, ASolverWorksAfterAFailedAllocationInItsSetUpOrItsRefresh) {
  const Matrix<T> first = generate<T>("diffusion2d:14", device);
  const Vector<T> b = vector_of<T>(Values(196, 1), device);
  Vector<T> x = first.right_vector();
  Matrix<T> shifted = copy(first);
  shift(shifted, 2);
  const Model model = model_of(shifted);
  for (const char* options : all_options) {
    SCOPED_TRACE(options);
    std::optional<Matrix<T>> A = copy(first);
    std::optional<Solver<T>> solver(std::in_place, *A, Options::parse(options));
    const auto attempt = [&] {
      static_cast<void>(solver->solve(b, x));
      A->set_values(shifted);
      static_cast<void>(solver->solve(b, x));
    };
    fail_each_allocation(attempt, [&] {
      A->set_values(shifted);
      EXPECT_TRUE(solver->solve(b, x).converged());
      EXPECT_LT(relative_error(model.times(values_of(x)), Values(196, 1)), 1e-7);
      A = copy(first);
      solver.emplace(*A, Options::parse(options));
    });
  }
}

DEVICE_TEST(Faults, MatricesOutliveAFailedAllocationInAnOperation) {
  Random random(3);
  const Model model = dominant<T>(random, 50, Op::plain);
  const Values x = random_values<T>(random, 50);
  const std::vector<Index> some{7, 3, 40};
  std::optional<Matrix<T>> A = matrix_of<T>(model, device);
  const auto before = device.memory_use().bytes;
  const auto attempt = [&] {
    Vector<T> y = A->left_vector();
    multiply(adjoint(*A), vector_of<T>(x, device), y);
    static_cast<void>(ptap(*A, *A).matrix());
    static_cast<void>(sum(1, *A, 2, transpose(*A)).matrix());
    static_cast<void>(submatrix(*A, some, some));
    Triangular<T>(*A, Triangle::lower).solve(y, y, Op::transpose);
  };
  fail_each_allocation(attempt, [&] {
    {
      Vector<T> y = A->left_vector();
      multiply(adjoint(*A), vector_of<T>(x, device), y);
      EXPECT_EQ(values_of(y), model.under(Op::adjoint).times(x));
    }
    A = matrix_of<T>(model, device);
    EXPECT_EQ(device.memory_use().bytes, before);
  });
}

}  // namespace
}  // namespace sparsa::test
