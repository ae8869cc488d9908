#include <petscdevice.h>

#include "program.hpp"

namespace sparsa::test {
namespace {

const std::string inside = "-ksp_type sparsa ";

TEST(Ksp, SolvesWithEveryMatrixTypeAlsoTransposed) {
  for (const MatType type : {MATAIJ, ours, MATBAIJ, MATDENSE}) {
    for (const bool transposed : {false, true}) {
      const Solved solved = solve(random_matrix(type, 40, 40, 1), inside, transposed);
      EXPECT_EQ(solved.reason, KSP_CONVERGED_RTOL) << type;
      EXPECT_LT(solved.error, 1e-9) << type;
    }
  }
  const Own<Mat> full = grid(MATAIJ, 6);
  Own<Mat> half;
  ok(MatSetOption(full, MAT_SYMMETRIC, PETSC_TRUE));
  ok(MatConvert(full, MATSBAIJ, MAT_INITIAL_MATRIX, half.out()));
  EXPECT_LT(solve(half, inside).error, 1e-9);
}

#if defined(PETSC_HAVE_CUDA)
TEST(Ksp, FollowsValuesThatPetscChangedOnTheGpu) {
  if (PetscDeviceInitialize(PETSC_DEVICE_CUDA) != 0) GTEST_SKIP() << "no GPU";
  const Given given(inside + "-pc_type jacobi");
  const Own<Mat> A = random_matrix(MATAIJ, 40, 40, 1);
  ok(MatSetType(A, MATAIJCUSPARSE));
  const Own<KSP> ksp = solver_for(A);
  for (const PetscScalar factor : {2.0, -3.0}) {
    ok(MatScale(A, factor));
    EXPECT_LT(solve(ksp).error, 1e-9);
  }
  ok(MatShift(A, -1));
  EXPECT_LT(solve(ksp).error, 1e-9);
}
#endif

TEST(Ksp, TakesTheStepsOfPetscsOwnMethodsAndPreconditioners) {
  const Own<Mat> A = grid(MATAIJ, 20);
  for (const auto& [method, pc] :
      {std::pair<std::string, std::string>{"cg", "jacobi"}, {"cg", "none"}, {"cg", "sor"},
          {"cg", "bjacobi -sub_pc_type icc -sub_pc_factor_levels 1"}, {"gmres", "asm"},
          {"gmres", "asm -pc_asm_overlap 2 -pc_asm_type basic"}}) {
    const std::string rest = " -ksp_norm_type unpreconditioned -pc_type " + pc;
    EXPECT_NEAR(solve(A, (inside + "-sparsa_ksp_type ").append(method).append(rest)).steps,
        solve(A, ("-ksp_type " + method).append(rest)).steps, 1)
        << pc;
  }
}

TEST(Ksp, HonoursTolerancesAndReportsWhyItStopped) {
  const Own<Mat> A = grid(MATAIJ, 20);
  const std::string jacobi = inside + "-pc_type jacobi ";
  const Solved loose = solve(A, jacobi + "-ksp_rtol 1e-2");
  EXPECT_EQ(loose.reason, KSP_CONVERGED_RTOL);
  EXPECT_LT(loose.steps, solve(A, jacobi).steps / 2);
  EXPECT_EQ(solve(A, jacobi + "-ksp_atol 1e-3").reason, KSP_CONVERGED_ATOL);
  const Solved cut = solve(A, jacobi + "-ksp_max_it 3");
  EXPECT_EQ(cut.reason, KSP_DIVERGED_ITS);
  EXPECT_EQ(cut.steps, 3);
  EXPECT_EQ(solve(A, jacobi + "-ksp_max_it 3 -ksp_norm_type none").reason, KSP_CONVERGED_ITS);
  EXPECT_EQ(solve(A, jacobi + "-sparsa_ksp_type richardson -sparsa_ksp_richardson_scale 9").reason,
      KSP_DIVERGED_DTOL);
  ok(MatShift(A, -4));
  EXPECT_EQ(solve(A, inside + "-pc_type ilu").reason, KSP_DIVERGED_PC_FAILED);
}

TEST(Ksp, StartsFromAGuessAndGivesTheTrueResidualNorm) {
  const Given given(inside + "-ksp_initial_guess_nonzero -ksp_rtol 1e-3");
  const Own<Mat> A = grid(MATAIJ, 20);
  const Own<KSP> ksp = solver_for(A);
  const Own<Vec> b = random_vector(A, Side::left);
  const Own<Vec> x = random_vector(A, Side::right, 2);
  const Own<Vec> r = random_vector(A, Side::left);
  ok(KSPSolve(ksp, b, x));
  PetscReal reported = 0;
  PetscReal actual = 0;
  ok(KSPGetResidualNorm(ksp, &reported));
  ok(MatResidual(A, b, x, r));
  ok(VecNorm(r, NORM_2, &actual));
  EXPECT_NEAR(reported, actual, 1e-12);
  PetscInt steps = -1;
  ok(KSPSolve(ksp, b, x));
  ok(KSPGetIterationNumber(ksp, &steps));
  EXPECT_EQ(steps, 0);
}

TEST(Ksp, FollowsNewValuesPatternsAndOperators) {
  for (const MatType type : {MATAIJ, MATBAIJ}) {
    const Given given(inside + "-pc_type lu");
    const Own<Mat> A = random_matrix(type, 30, 30, 1);
    const Own<KSP> ksp = solver_for(A);
    const auto expect_exact = [&] {
      const Solved solved = solve(ksp);
      EXPECT_EQ(solved.steps, 1) << type;
      EXPECT_LT(solved.error, 1e-13) << type;
    };
    expect_exact();
    ok(MatShift(A, 3));
    expect_exact();
    ok(MatSetValue(A, 0, 29, 2, ADD_VALUES));
    assemble(A);
    expect_exact();
    const Own<Mat> other = random_matrix(type, 30, 30, 2);
    ok(KSPSetOperators(ksp, other, other));
    expect_exact();
  }
}

TEST(Ksp, CallsTheProgramsMonitorAndTest) {
  const Given given(inside + "-pc_type jacobi");
  const Own<Mat> A = grid(MATAIJ, 10);
  const Own<KSP> ksp = solver_for(A);
  int calls = 0;
  const auto monitor = [](KSP self, PetscInt step, PetscReal norm, void* count) {
    Own<Vec> r;
    PetscReal actual = 0;
    ok(KSPBuildResidual(self, nullptr, nullptr, r.out()));
    ok(VecNorm(r, NORM_2, &actual));
    EXPECT_NEAR(norm, actual, 1e-10);
    EXPECT_EQ(step, (*static_cast<int*>(count))++);
    return PetscErrorCode{};
  };
  const auto test = [](KSP, PetscInt step, PetscReal, KSPConvergedReason* reason, void*) {
    *reason = step == 5 ? KSP_CONVERGED_HAPPY_BREAKDOWN : KSP_CONVERGED_ITERATING;
    return PetscErrorCode{};
  };
  ok(KSPMonitorSet(ksp, monitor, &calls, nullptr));
  ok(KSPSetConvergenceTest(ksp, test, nullptr, nullptr));
  EXPECT_EQ(solve(ksp).reason, KSP_CONVERGED_HAPPY_BREAKDOWN);
  EXPECT_EQ(calls, 6);
}

TEST(Ksp, LeavesToPetscTheOperatorsAndPreconditionersThatOnlyItHas) {
  const Own<Mat> A = grid(MATAIJ, 12, 1);
  Own<Mat> shell;
  ok(MatConvert(A, MATSHELL, MAT_INITIAL_MATRIX, shell.out()));
  for (const std::string options :
      {"", "-pc_type redundant", "-pc_type bjacobi -sub_ksp_type gmres"}) {
    const Given given(inside + options);
    EXPECT_LT(solve(solver_for(A)).error, 1e-7) << options;
    EXPECT_LT(solve(solver_for(shell, A)).error, 1e-7) << options;
  }
  EXPECT_EQ(solve(A, inside + "-pc_type redundant").steps, 1);
  EXPECT_LT(solve(shell, inside + "-pc_type none").error, 1e-7);
}

TEST(Ksp, KeepsTheMatrixsNullSpaceOutOfX) {
  const Given given(inside + "-pc_type jacobi");
  const Own<Mat> A = grid(MATAIJ, 10);
  const Own<Vec> x = random_vector(A, Side::right);
  const Own<Vec> b = random_vector(A, Side::left);
  const Own<Vec> found = random_vector(A, Side::right);
  ok(VecSet(found, -1));
  ok(MatMult(A, found, b));
  ok(MatDiagonalSet(A, b, ADD_VALUES));
  Own<MatNullSpace> constant;
  ok(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, nullptr, constant.out()));
  ok(MatSetNullSpace(A, constant));
  ok(MatNullSpaceRemove(constant, x));
  ok(MatMult(A, x, b));
  ok(KSPSolve(solver_for(A), b, found));
  EXPECT_LT(distance(found, x), 1e-7);
}

TEST(Ksp, SolvesForADenseBlock) {
  const Given given(inside);
  const Own<Mat> A = random_matrix(MATAIJ, 30, 30, 1);
  const Own<Mat> X = random_matrix(MATDENSE, 30, 4, 2);
  const Own<Mat> found = random_matrix(MATDENSE, 30, 4, 3);
  Own<Mat> B;
  ok(MatMatMult(A, X, MAT_INITIAL_MATRIX, PETSC_DEFAULT, B.out()));
  ok(KSPMatSolve(solver_for(A), B, found));
  EXPECT_LT(distance(found, X), 1e-9);
}

TEST(Ksp, NamesAMisspeltOption) {
  EXPECT_THAT([] { solve(grid(MATAIJ, 4), inside + "-sparsa_ksp_tpye cg"); },
      testing::ThrowsMessage<std::runtime_error>(
          testing::HasSubstr("nearest known one is -ksp_type")));
}

}  // namespace
}  // namespace sparsa::test
