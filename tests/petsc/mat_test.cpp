#include <map>

#include "program.hpp"

namespace sparsa::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::ThrowsMessage;

void expect_same_multiplies(Mat A, Mat oracle) {
  const auto compare = [&](Side of_x, const auto& multiply) {
    const Side of_y = of_x == Side::right ? Side::left : Side::right;
    const Own<Vec> found = random_vector(A, of_y, 2);
    const Own<Vec> expected = random_vector(oracle, of_y, 2);
    ok(multiply(A, random_vector(A, of_x), random_vector(A, of_y, 3), found));
    ok(multiply(oracle, random_vector(oracle, of_x), random_vector(oracle, of_y, 3), expected));
    EXPECT_LT(distance(found, expected), 1e-14);
  };
  compare(Side::right, [](Mat M, Vec x, Vec, Vec z) { return MatMult(M, x, z); });
  compare(Side::left, [](Mat M, Vec x, Vec, Vec z) { return MatMultTranspose(M, x, z); });
  compare(Side::left, [](Mat M, Vec x, Vec, Vec z) { return MatMultHermitianTranspose(M, x, z); });
  compare(Side::right, [](Mat M, Vec x, Vec, Vec z) { return MatMultAdd(M, x, z, z); });
  compare(Side::right, MatMultAdd);
  compare(Side::left, MatMultTransposeAdd);
  compare(Side::left, MatMultHermitianTransposeAdd);
}

TEST(Mat, MultipliesAsAijDoesInEveryFormat) {
  for (const std::string format : {"auto", "csr", "ell", "dia", "hyb"}) {
    const Given given(("-mat_cusparse_storage_format " + format)
            .append(" -mat_mult_offdiag_storage_format ")
            .append(format));
    for (const auto& [rows, cols] : {std::pair{50, 50}, {17, 40}, {2, 9}, {5, 1}, {0, 0}}) {
      const Own<Mat> A = random_matrix(ours, rows, cols, rows);
      EXPECT_THAT(type_of(A), EndsWith(ours));
      expect_same_multiplies(A, random_matrix(MATAIJ, rows, cols, rows));
    }
  }
}

void set_coo(Mat A, PetscInt reach) {
  PetscInt n = 0;
  ok(MatGetSize(A, &n, nullptr));
  std::vector<PetscInt> rows;
  std::vector<PetscInt> columns;
  for (PetscInt i = 0; i < n; ++i) {
    rows.insert(rows.end(), {i, i, i, -1});
    columns.insert(columns.end(), {i, (i + reach) % n, i, i});
  }
  const std::vector<PetscScalar> values(rows.size(), 1.0 + PetscGlobalRank);
  ok(MatSetPreallocationCOO(A, static_cast<PetscCount>(rows.size()), rows.data(), columns.data()));
  ok(MatSetValuesCOO(A, values.data(), INSERT_VALUES));
}

void set_one(Mat A, PetscInt row, PetscInt column) {
  ok(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  ok(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  ok(MatSetValue(A, row, column, 3, ADD_VALUES));
  assemble(A);
}

void write_first_value(Mat A) {
  Mat block = nullptr;
  PetscScalar* values = nullptr;
  ok(MatGetDiagonalBlock(A, &block));
  if (PetscGlobalRank > 0) return;
  ok(MatSeqAIJGetArray(block, &values));
  values[0] += 5;
  ok(MatSeqAIJRestoreArray(block, &values));
}

const std::map<std::string, std::function<void(Mat)>> changes{
    {"scale", [](Mat A) { ok(MatScale(A, -2)); }},
    {"shift", [](Mat A) { ok(MatShift(A, 3)); }},
    {"zero", [](Mat A) { ok(MatZeroEntries(A)); }},
    {"conjugate", [](Mat A) { ok(MatConjugate(A)); }},
    {"real part", [](Mat A) { ok(MatRealPart(A)); }},
    {"old entry", [](Mat A) { set_one(A, 7, 7); }},
    {"new entry", [](Mat A) { set_one(A, 0, 29); }},
    {"array", write_first_value},
    {"diagonal", [](Mat A) { ok(MatDiagonalSet(A, random_vector(A, Side::left), INSERT_VALUES)); }},
    {"diagonal scale",
        [](Mat A) {
          ok(MatDiagonalScale(A, random_vector(A, Side::left), random_vector(A, Side::right, 2)));
        }},
    {"rows",
        [](Mat A) {
          ok(MatZeroRows(A, 2, std::array<PetscInt, 2>{1, 20}.data(), 2, nullptr, nullptr));
        }},
    {"rows and columns",
        [](Mat A) {
          ok(MatZeroRowsColumns(A, 2, std::array<PetscInt, 2>{3, 25}.data(), 2, nullptr, nullptr));
        }},
    {"axpy",
        [](Mat A) {
          ok(MatAXPY(A, 2, random_matrix(MATAIJ, 30, 30, 9), DIFFERENT_NONZERO_PATTERN));
        }},
    {"own axpy",
        [](Mat A) {
          Own<Mat> same;
          ok(MatDuplicate(A, MAT_COPY_VALUES, same.out()));
          ok(MatAXPY(A, 2, same, SAME_NONZERO_PATTERN));
        }},
    {"binding", [](Mat A) { ok(MatBindToCPU(A, PETSC_TRUE)), ok(MatBindToCPU(A, PETSC_FALSE)); }},
    {"transpose", [](Mat A) { ok(MatTranspose(A, MAT_INPLACE_MATRIX, &A)); }},
    {"coo", [](Mat A) { set_coo(A, 11); }},
    {"other coo",
        [](Mat A) {
          set_coo(A, 11),
              ok(MatMult(A, random_vector(A, Side::right), random_vector(A, Side::left))),
              set_coo(A, 13);
        }},
};

TEST(Mat, NoChangeLeavesAStaleValue) {
  for (const auto& [name, change] : changes) {
    SCOPED_TRACE(name);
    const Own<Mat> A = random_matrix(ours, 30, 30, 1);
    const Own<Mat> oracle = random_matrix(MATAIJ, 30, 30, 1);
    for (int round = 0; round < 2; ++round) {
      expect_same_multiplies(A, oracle);
      change(A);
      change(oracle);
    }
    expect_same_multiplies(A, oracle);
    EXPECT_THAT(type_of(A), EndsWith(ours));
  }
}

// With -sparsa_gpu_values, some of the changes are made on the GPU and some on the host.
TEST(Mat, AnyTwoChangesReachSparsaAndTheHost) {
  for (const auto& [first_name, first] : changes) {
    // The MPI AIJ of 3.18 itself crashes when it gets a new entry after COO.
    if (PETSC_VERSION_LT(3, 24, 0) && rank_count() > 1 && first_name.ends_with("coo")) continue;
    for (const auto& [second_name, second] : changes) {
      SCOPED_TRACE(testing::Message() << first_name << ", then " << second_name);
      const Own<Mat> A = random_matrix(ours, 30, 30, 1);
      const Own<Mat> oracle = random_matrix(MATAIJ, 30, 30, 1);
      ASSERT_LT(distance(A, oracle), 1e-14);
      std::array<PetscReal, 2> norms{};
      for (Mat M : {Mat(A), Mat(oracle)}) {
        ok(MatSetOption(M, MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));
        first(M);
        second(M);
        ok(MatScale(M, 3));
      }
      EXPECT_LT(distance(A, oracle), 1e-14);
      ok(MatNorm(A, NORM_1, norms.data()));
      ok(MatNorm(oracle, NORM_1, &norms[1]));
      EXPECT_NEAR(norms[0], norms[1], 1e-14 * norms[1]);
    }
  }
}

bool has_gpu_values([[maybe_unused]] Mat A) {
  PetscMemType where = PETSC_MEMTYPE_HOST;
#if PETSC_VERSION_GE(3, 24, 0)
  ok(MatGetCurrentMemType(A, &where));
#endif
  return where != PETSC_MEMTYPE_HOST;
}

TEST(Mat, CooValuesAreAddedOnTheKeptPatternFromWhereTheMatrixWantsThem) {
  const Own<Mat> A = random_matrix(ours, 30, 30, 1);
  const Own<Mat> oracle = random_matrix(MATAIJ, 30, 30, 1);
  set_coo(A, 11);
  set_coo(oracle, 11);
  expect_same_multiplies(A, oracle);
  for (Mat M : {Mat(A), Mat(oracle)}) {
    Own<Vec> values;
    const PetscScalar* items = nullptr;
    ok(VecCreate(PETSC_COMM_SELF, values.out()));
    ok(VecSetSizes(values, 120, 120));
    ok(VecSetType(values, has_gpu_values(M) ? VECSEQCUDA : VECSEQ));
    ok(VecSet(values, 0.25));
    ok(VecGetArrayReadAndMemType(values, &items, nullptr));
    ok(MatSetValuesCOO(M, items, ADD_VALUES));
    ok(VecRestoreArrayReadAndMemType(values, &items));
  }
  expect_same_multiplies(A, oracle);
}

TEST(Mat, ByDefaultKeepsTheProgramsOwnArraysCurrent) {
  std::array<PetscInt, 2> offsets{0, 1};
  PetscInt column = 0;
  PetscScalar value = 2;
  Own<Mat> A;
  ok(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, 1, 1, offsets.data(), &column, &value, A.out()));
  ok(MatSetType(A, ours));
  PetscBool is_asked = PETSC_FALSE;
  ok(PetscOptionsHasName(nullptr, nullptr, "-sparsa_gpu_values", &is_asked));
  ASSERT_EQ(has_gpu_values(A), is_asked == PETSC_TRUE);
  if (is_asked == PETSC_TRUE) return;
  ok(MatScale(A, 3));
  EXPECT_EQ(value, PetscScalar(6));
  value = 5;
  assemble(A);
  const Own<Vec> x = random_vector(A, Side::right);
  const Own<Vec> y = random_vector(A, Side::left);
  ok(MatMult(A, x, y));
  ok(VecScale(x, 5));
  EXPECT_LT(distance(y, x), 1e-15);
}

TEST(Mat, ConvertsBothWaysAndDuplicates) {
  const Own<Mat> oracle = random_matrix(MATAIJ, 20, 30, 1);
  Own<Mat> converted;
  Own<Mat> duplicate;
  Own<Mat> back;
  ok(MatConvert(oracle, ours, MAT_INITIAL_MATRIX, converted.out()));
  ok(MatDuplicate(converted, MAT_COPY_VALUES, duplicate.out()));
  ok(MatConvert(converted, MATAIJ, MAT_INITIAL_MATRIX, back.out()));
  ok(MatZeroEntries(converted));
  const Own<Mat> retyped = random_matrix(MATAIJ, 20, 30, 1);
  ok(MatSetType(retyped, ours));
  for (Mat A : {Mat(duplicate), Mat(retyped)}) {
    EXPECT_THAT(type_of(A), EndsWith(ours));
    expect_same_multiplies(A, oracle);
  }
  EXPECT_THAT(type_of(back), EndsWith(MATAIJ));
  expect_same_multiplies(back, oracle);
}

TEST(Mat, SparsasErrorsBecomePetscs) {
  const Given given("-mat_storage_format coo");
  const Own<Mat> A = random_matrix(ours, 9, 9, 1);
  EXPECT_THAT([&] { distance(A, A); },
      ThrowsMessage<std::runtime_error>(HasSubstr("Sparsa: -mat_storage_format")));
}

Own<Mat> product_of(MatProductType form, Mat A, Mat B, Mat C = nullptr) {
  Own<Mat> result;
  ok(MatProductCreate(A, B, C, result.out()));
  ok(MatProductSetType(result, form));
  ok(MatProductSetFromOptions(result));
  ok(MatProductSymbolic(result));
  ok(MatProductNumeric(result));
  return result;
}

TEST(Product, EveryFormAgreesWithAijsAndKeepsItsSymbolicPhase) {
  for (const MatProductType form : {MATPRODUCT_AB, MATPRODUCT_AtB, MATPRODUCT_ABt, MATPRODUCT_PtAP,
           MATPRODUCT_RARt, MATPRODUCT_ABC}) {
    // PETSc has no such product of MPI matrices.
    if (form == MATPRODUCT_ABt && rank_count() > 1) continue;
    for (const MatType type_of_b : {ours, MATAIJ}) {
      SCOPED_TRACE(std::string(MatProductTypes[form]) + " with " + type_of_b);
      const bool is_wide = form == MATPRODUCT_ABt || form == MATPRODUCT_RARt;
      const auto operands = [&](MatType a, MatType b) {
        return std::array{random_matrix(a, 30, 30, 1),
            random_matrix(b, is_wide ? 12 : 30, is_wide ? 30 : 12, 2),
            form == MATPRODUCT_ABC ? random_matrix(b, 12, 20, 3) : Own<Mat>()};
      };
      const auto given = operands(ours, type_of_b);
      const auto plain = operands(MATAIJ, MATAIJ);
      const Own<Mat> C = product_of(form, given[0], given[1], given[2]);
      EXPECT_LT(distance(C, product_of(form, plain[0], plain[1], plain[2])), 1e-13);
      for (const int changed : {0, 1}) {
        for (Mat M : {Mat(given[changed]), Mat(plain[changed])})
          ok(MatDiagonalScale(M, random_vector(M, Side::left), nullptr));
        ok(MatProductNumeric(C));
        EXPECT_LT(distance(C, product_of(form, plain[0], plain[1], plain[2])), 1e-13);
      }
    }
  }
}

TEST(Product, IsReusedWithOtherMatricesOfTheSamePattern) {
  const Own<Mat> A = random_matrix(ours, 30, 30, 1);
  const Own<Mat> P = random_matrix(ours, 30, 12, 2);
  Own<Mat> C;
  ok(MatPtAP(A, P, MAT_INITIAL_MATRIX, PETSC_DEFAULT, C.out()));
  EXPECT_THAT(type_of(C), EndsWith(ours));
  const Own<Mat> other = random_matrix(ours, 30, 30, 1);
  const Own<Mat> oracle = random_matrix(MATAIJ, 30, 30, 1);
  ok(MatShift(other, 5));
  ok(MatShift(oracle, 5));
  ok(MatPtAP(other, P, MAT_REUSE_MATRIX, PETSC_DEFAULT, C.out()));
  EXPECT_LT(
      distance(C, product_of(MATPRODUCT_PtAP, oracle, random_matrix(MATAIJ, 30, 12, 2))), 1e-13);
}

TEST(Product, TakesDenseMatrices) {
  const Own<Mat> A = random_matrix(ours, 30, 30, 1);
  const Own<Mat> oracle = random_matrix(MATAIJ, 30, 30, 1);
  const Own<Mat> tall = random_matrix(MATDENSE, 30, 5, 2);
  const bool is_on_gpu = type_of(random_vector(A, Side::left)).ends_with("cuda");
  for (const MatType type : {MATDENSE, is_on_gpu ? MATDENSECUDA : MATDENSE}) {
    const Own<Mat> B = random_matrix(type, 30, 5, 2);
    for (const MatProductType form : {MATPRODUCT_AB, MATPRODUCT_AtB, MATPRODUCT_PtAP})
      EXPECT_LT(distance(product_of(form, A, B), product_of(form, oracle, tall)), 1e-13) << type;
  }
  if (rank_count() > 1) return;
  const Own<Mat> wide = random_matrix(MATDENSE, 5, 30, 2);
  EXPECT_LT(distance(product_of(MATPRODUCT_ABt, A, wide), product_of(MATPRODUCT_ABt, oracle, wide)),
      1e-13);
  EXPECT_LT(
      distance(product_of(MATPRODUCT_AB, wide, A), product_of(MATPRODUCT_AB, wide, oracle)), 1e-13);
}

}  // namespace
}  // namespace sparsa::test
