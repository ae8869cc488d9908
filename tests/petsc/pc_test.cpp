#include "program.hpp"

namespace sparsa::test {
namespace {

/// The options of a factor: in parallel, that of each block.
std::string factor(const std::string& type, const std::string& option = "") {
  const std::string lead = rank_count() > 1 ? " -sub_pc_" : " -pc_";
  return lead + "type " + type + (option.empty() ? "" : lead + "factor_" + option);
}

TEST(Factor, TakesTheStepsOfPetscsOwn) {
  for (const std::string type : {"ilu", "icc", "lu", "cholesky"}) {
    const PetscScalar wind = type == "ilu" || type == "lu" ? 2 : 0;
    for (const std::string levels : {"0", "2"}) {
      for (const bool transposed : {false, true}) {
        SCOPED_TRACE(type + levels);
        const std::string options = factor(type, "levels " + levels);
        const Solved theirs = solve(grid(MATAIJ, 20, wind), options, transposed);
        for (const Solved& solved : {solve(grid(ours, 20, wind), options, transposed),
                 solve(grid(MATAIJ, 20, wind), options + factor(type, "mat_solver_type sparsa"),
                     transposed)}) {
          EXPECT_NEAR(solved.steps, theirs.steps, 1);
          EXPECT_LT(solved.error, 1e-7);
        }
      }
    }
  }
}

std::string package_for(Mat A) {
  const Own<KSP> ksp = solver_for(A);
  PC pc = nullptr;
  ok(KSPSetUp(ksp));
  ok(KSPSetUpOnBlocks(ksp));
  ok(KSPGetPC(ksp, &pc));
  if (rank_count() > 1) {
    KSP* blocks = nullptr;
    ok(PCBJacobiGetSubKSP(pc, nullptr, nullptr, &blocks));
    ok(KSPGetPC(blocks[0], &pc));
  }
  MatSolverType package = nullptr;
  ok(PCFactorGetMatSolverType(pc, &package));
  return package;
}

TEST(Factor, IsTheDefaultForAijsparsaAlone) {
  EXPECT_EQ(package_for(grid(ours, 5)), "sparsa");
  EXPECT_EQ(package_for(grid(MATAIJ, 5)), "petsc");
}

TEST(Factor, TakesAnOrdering) {
  const Own<Mat> A = grid(ours, 20);
  EXPECT_GT(
      solve(A, factor("ilu", "mat_ordering_type multicolor")).steps, solve(A, factor("ilu")).steps);
}

TEST(Factor, ReportsAZeroPivotOrShiftsIt) {
  const Own<Mat> A = grid(ours, 6);
  ok(MatShift(A, -4));
  EXPECT_EQ(solve(A, factor("ilu")).reason, KSP_DIVERGED_PC_FAILED);
  EXPECT_NE(solve(A, factor("ilu", "shift_type nonzero")).reason, KSP_DIVERGED_PC_FAILED);
  EXPECT_THAT([&] { solve(A, factor("ilu") + " -ksp_error_if_not_converged"); },
      testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("zero pivot in row 0")));
}

Own<Vec> applied(KSP ksp, Mat A) {
  PC pc = nullptr;
  Own<Vec> y = random_vector(A, Side::left);
  ok(KSPGetPC(ksp, &pc));
  ok(PCApply(pc, random_vector(A, Side::right), y));
  return y;
}

TEST(Pc, IsKeptWhileItIsReusedAndThenFollowsTheMatrix) {
  for (const std::string& options : {factor("ilu"), std::string("-pc_type sparsa")}) {
    // PETSc 3.26 factors the blocks of bjacobi again, whoever's factors they are.
    if (options.starts_with(" -sub_")) continue;
    const Given given(options);
    const Own<Mat> A = grid(ours, 20);
    const Own<KSP> ksp = solver_for(A);
    const Own<Vec> before = applied(ksp, A);
    ok(KSPSetReusePreconditioner(ksp, PETSC_TRUE));
    ok(MatScale(A, 4));
    EXPECT_LT(solve(ksp).error, 1e-7);
    EXPECT_EQ(distance(applied(ksp, A), before), 0) << options;
    ok(KSPSetReusePreconditioner(ksp, PETSC_FALSE));
    ok(VecScale(before, 0.25));
    EXPECT_LT(distance(applied(ksp, A), before), 1e-12) << options;
  }
}

TEST(Pc, MultigridBeatsIncompleteFactorsAlsoTransposed) {
  const Own<Mat> A = grid(MATAIJ, 60, 0.1);
  for (const bool transposed : {false, true}) {
    const Solved solved = solve(A, "-pc_type sparsa", transposed);
    EXPECT_LT(solved.error, 1e-7);
    EXPECT_LT(solved.steps, solve(A, "", transposed).steps * (rank_count() > 1 ? 0.7 : 0.25));
  }
}

TEST(Pc, MultigridTakesTheMatrixsNearNullSpace) {
  // The smooth mode of D A D, for random signs D, is D itself.
  const Own<Mat> A = grid(MATAIJ, 60);
  const Own<Vec> signs = random_vector(A, Side::right);
  const Own<Vec> sizes = random_vector(A, Side::right);
  for (Vec each : {Vec(signs), Vec(sizes)}) ok(VecRealPart(each));
  ok(VecAbs(sizes));
  ok(VecPointwiseDivide(signs, signs, sizes));
  ok(MatDiagonalScale(A, signs, signs));
  const PetscInt blind = solve(A, "-ksp_type cg -pc_type sparsa").steps;
  ok(VecNormalize(signs, nullptr));
  Own<MatNullSpace> space;
  ok(MatNullSpaceCreate(
      PETSC_COMM_WORLD, PETSC_FALSE, 1, std::array<Vec, 1>{signs}.data(), space.out()));
  ok(MatSetNearNullSpace(A, space));
  EXPECT_LT(solve(A, "-ksp_type cg -pc_type sparsa").steps, blind * 3 / 4);
}

TEST(Pc, PetscsOwnMultigridRunsOnSparsasProducts) {
  const Solved solved = solve(grid(ours, 40), "-ksp_type cg -pc_type gamg");
  EXPECT_NEAR(solved.steps, solve(grid(MATAIJ, 40), "-ksp_type cg -pc_type gamg").steps, 1);
  EXPECT_LT(solved.error, 1e-7);
}

}  // namespace
}  // namespace sparsa::test
