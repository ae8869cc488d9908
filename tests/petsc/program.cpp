#include "program.hpp"

namespace sparsa::test {
namespace {

std::string last_message;

class Petsc : public testing::Environment {
  void SetUp() override {
    ASSERT_EQ(PetscInitializeNoArguments(), 0);
    const auto remember = [](MPI_Comm, int, const char*, const char*, PetscErrorCode code,
                              PetscErrorType type, const char* message, void*) {
      if (type == PETSC_ERROR_INITIAL) last_message = message;
      return code;
    };
    ok(PetscPushErrorHandler(remember, nullptr));
  }

  void TearDown() override { EXPECT_EQ(PetscFinalize(), 0); }
};

const auto* const environment = testing::AddGlobalTestEnvironment(new Petsc);

PetscScalar draw(std::mt19937& random) {
  std::uniform_real_distribution<double> part(-1, 1);
  PetscScalar value = part(random);
#if defined(PETSC_USE_COMPLEX)
  value += PETSC_i * part(random);
#endif
  return value;
}

/// Rank 0 sets every entry.
Own<Mat> matrix(MatType type, PetscInt rows, PetscInt cols, const std::function<void(Mat)>& fill) {
  Own<Mat> A;
  ok(MatCreate(PETSC_COMM_WORLD, A.out()));
  ok(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, rows, cols));
  ok(MatSetType(A, type));
  ok(MatSetUp(A));
  ok(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  if (PetscGlobalRank == 0) fill(A);
  assemble(A);
  return A;
}

}  // namespace

void ok(PetscErrorCode code) {
  if (code != 0) throw std::runtime_error(last_message);
}

Given::Given(const std::string& options) {
  ok(PetscOptionsCreate(&options_));
  ok(PetscOptionsInsertString(options_, options.c_str()));
  ok(PetscOptionsPush(options_));
}

Given::~Given() {
  static_cast<void>(PetscOptionsPop());
  static_cast<void>(PetscOptionsDestroy(&options_));
}

int rank_count() { return PetscGlobalSize; }

std::string type_of(void* object) {
  const char* name = nullptr;
  ok(PetscObjectGetType(static_cast<PetscObject>(object), &name));
  return name;
}

void assemble(Mat A) {
  ok(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  ok(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
}

Own<Mat> random_matrix(MatType type, PetscInt rows, PetscInt cols, int seed) {
  return matrix(type, rows, cols, [&](Mat A) {
    std::mt19937 random(seed);
    for (PetscInt row = 0; row < rows && cols > 1; ++row) {
      for (int k = 0; k < 4; ++k) {
        const auto column = static_cast<PetscInt>(random() % (row == 0 ? cols - 1 : cols));
        ok(MatSetValue(A, row, column, draw(random), ADD_VALUES));
      }
      if (rows == cols) ok(MatSetValue(A, row, row, 8, ADD_VALUES));
    }
  });
}

Own<Mat> grid(MatType type, PetscInt n, PetscScalar wind) {
  return matrix(type, n * n, n * n, [&](Mat A) {
    for (PetscInt row = 0; row < n * n; ++row) {
      ok(MatSetValue(A, row, row, 4.0 + wind, INSERT_VALUES));
      if (row % n > 0) ok(MatSetValue(A, row, row - 1, -1.0 - wind, INSERT_VALUES));
      if (row % n < n - 1) ok(MatSetValue(A, row, row + 1, -1, INSERT_VALUES));
      if (row >= n) ok(MatSetValue(A, row, row - n, -1, INSERT_VALUES));
      if (row < n * n - n) ok(MatSetValue(A, row, row + n, -1, INSERT_VALUES));
    }
  });
}

Own<Vec> random_vector(Mat A, Side side, int seed) {
  Own<Vec> x;
  ok(MatCreateVecs(
      A, side == Side::right ? x.out() : nullptr, side == Side::left ? x.out() : nullptr));
  PetscInt count = 0;
  PetscScalar* items = nullptr;
  ok(VecGetLocalSize(x, &count));
  ok(VecGetArrayWrite(x, &items));
  std::mt19937 random(100 * seed + PetscGlobalRank);
  std::generate_n(items, count, [&] { return draw(random); });
  ok(VecRestoreArrayWrite(x, &items));
  return x;
}

double distance(Vec a, Vec b) {
  Own<Vec> gap;
  ok(VecDuplicate(b, gap.out()));
  ok(VecCopy(a, gap));
  ok(VecAXPY(gap, -1, b));
  PetscReal apart = 0;
  PetscReal size = 0;
  ok(VecNorm(gap, NORM_2, &apart));
  ok(VecNorm(b, NORM_2, &size));
  return apart == 0 ? 0 : apart / size;
}

double distance(Mat a, Mat b) {
  const Own<Vec> from_a = random_vector(a, Side::left);
  const Own<Vec> from_b = random_vector(b, Side::left, 2);
  ok(MatMult(a, random_vector(a, Side::right), from_a));
  ok(MatMult(b, random_vector(b, Side::right), from_b));
  return distance(from_a, from_b);
}

Own<KSP> solver_for(Mat A, Mat P) {
  Own<KSP> ksp;
  ok(KSPCreate(PETSC_COMM_WORLD, ksp.out()));
  ok(KSPSetOperators(ksp, A, P != nullptr ? P : A));
  ok(KSPSetTolerances(ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  ok(KSPSetFromOptions(ksp));
  return ksp;
}

Solved solve(KSP ksp, bool transposed) {
  Mat A = nullptr;
  ok(KSPGetOperators(ksp, &A, nullptr));
  const Own<Vec> x = random_vector(A, Side::right);
  const Own<Vec> b = random_vector(A, Side::left);
  const Own<Vec> found = random_vector(A, Side::right, 2);
  ok((transposed ? MatMultTranspose : MatMult)(A, x, b));
  ok((transposed ? KSPSolveTranspose : KSPSolve)(ksp, b, found));
  Solved solved{KSP_CONVERGED_ITERATING, 0, distance(found, x)};
  ok(KSPGetConvergedReason(ksp, &solved.reason));
  ok(KSPGetIterationNumber(ksp, &solved.steps));
  return solved;
}

Solved solve(Mat A, const std::string& options, bool transposed) {
  const Given given(options);
  return solve(solver_for(A), transposed);
}

}  // namespace sparsa::test
