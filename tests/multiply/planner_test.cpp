#include "multiply/shapes.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/log.hpp"
#include "sparsa/matrix_ops.hpp"
#include "sparsa/multiply.hpp"
#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

template <Scalar T>
void expect_right_product(const Matrix<T>& A, const Model& model, Random& random) {
  const Values x = random_values<T>(random, A.cols());
  Vector<T> y = A.left_vector();
  multiply(A, vector_of<T>(x, A.device()), y);
  EXPECT_EQ(values_of(y), model.times(x));
}

SCALAR_TEST(Planner, ReadsMirrorImagesOnlyWhileTheValuesAllow) {
  Random random(1);
  const Model pattern = banded(random, {4500, 4500}, {-50, -1, 0, 1, 50});
  Matrix<T> A = matrix_of<T>(pattern, device);
  for (const Op mirror : {Op::transpose, Op::plain, Op::adjoint}) {
    Model model = with_values<T>(pattern, random, mirror);
    overwrite(A, model);
    EXPECT_EQ(plan_info(A).layout, Layout::dia);
    EXPECT_EQ(plan_info(A).mirrored_diagonals, mirror == Op::plain ? 0 : 2);
    expect_right_product(A, model, random);

    for (const Offset row : {50, 4095, 4096, 4499}) {
      Model changed = model;
      changed.entries[{row, row - 50}] += 1;
      overwrite(A, changed);
      EXPECT_EQ(plan_info(A).mirrored_diagonals, mirror == Op::plain ? 0 : 1) << row;
      expect_right_product(A, changed, random);
    }
  }
}

SCALAR_TEST(Planner, WidensOnlyTheIndicesThatNeedIt) {
  Random random(2);
  Model model = scattered(random, {640, 200'000}, 4, 500);
  for (Offset row = 0; row < 320; ++row) model.entries[{row, uniform(random, 2000, 199'999)}] = 1;
  model = with_values<T>(model, random);
  Matrix<T> A = matrix_of<T>(model, device);
  A.set_layout(Layout::ell);
  EXPECT_THAT(plan_info(A).description, testing::ContainsRegex(" [78].% with 16-bit"));
  expect_right_product(A, model, random);
}

DEVICE_TEST(Planner, FindsDenseBlocks) {
  Random random(3);
  for (const int block : {1, 2, 3, 4, 6}) {
    const Model model = with_values<T>(scattered(random, {400, 400}, 2, 200, block), random);
    const Matrix<T> A = matrix_of<T>(model, device);
    EXPECT_EQ(plan_info(A).block_size, block);
    expect_right_product(A, model, random);
  }
}

DEVICE_TEST(Planner, GivesLongRowsToTheBalancedKernel) {
  Random random(4);
  Model model = banded(random, {3000, 3000}, {-1, 0, 1});
  for (Offset j = 0; j < 3000; ++j) model.entries[{7, j}] = 1;
  Matrix<T> A = matrix_of<T>(model, device);
  A.set_layout(Layout::hyb);
  EXPECT_EQ(plan_info(A).layout, Layout::hyb);
  EXPECT_EQ(plan_info(A).csr_rows, 1);
  expect_right_product(A, model, random);
}

DEVICE_TEST(Planner, SchedulesOnlyTheOccupiedRowsOfAMostlyEmptyMatrix) {
  Model model{{100'000, 100'000}};
  model.entries = {{{5, 9}, 2}, {{69'999, 69'999}, 3}};
  const Matrix<T> A = matrix_of<T>(model, device);
  EXPECT_EQ(plan_info(A).csr_rows, 2);
  Random random(5);
  expect_right_product(A, model, random);
}

SCALAR_TEST(Planner, KeepsTheHotColumnsOfAPowerLawMatrixInSharedMemory) {
  if (!device.is_cuda()) GTEST_SKIP() << "only a GPU has shared memory";
  const Matrix<T> A = generate<T>("rmat:20:20", device);
  Matrix<T> plain = copy(A);
  plain.set_layout(Layout::csr);
  const Vector<T> x = random_vector<T>({A.cols(), 1}, device);
  Vector<T> y = A.left_vector();
  Vector<T> expected = A.left_vector();
  multiply(A, x, y);
  multiply(plain, x, expected);
  EXPECT_THAT(plan_info(A).description, testing::HasSubstr("in shared memory"));
  EXPECT_LE(relative_error(values_of(y), values_of(expected)), 10 * epsilon<T>);
}

DEVICE_TEST(Planner, KeepsToAForcedLayoutAndLosesNothing) {
  Random random(6);
  const Model model = with_values<T>(scattered(random, {200, 200}, 5, 30), random);
  Matrix<T> A = matrix_of<T>(model, device);
  for (const Layout layout : {Layout::csr, Layout::ell, Layout::dia}) {
    A.set_layout(layout);
    EXPECT_EQ(plan_info(A).layout, layout);
    EXPECT_EQ(model_of(A), model);
  }
}

DEVICE_TEST(Planner, RefusesAForcedLayoutThatWouldBlowUp) {
  Random random(7);
  const Model model = scattered(random, {20'000, 20'000}, 2, 20'000);
  Matrix<T> A = matrix_of<T>(model, device);
  A.set_layout(Layout::dia);
  EXPECT_THAT([&] { prepare(A); }, Refuses("the dia layout would take", " GB", " kB as CSR"));
  A.set_layout(Layout::automatic);
  expect_right_product(A, model, random);
}

SCALAR_TEST(Planner, AnAutomaticPlanStaysWithinOneAndAHalfTimesTheMatrix) {
  for_seeds([&](Random& random) {
    const Matrix<T> A = matrix_of<T>(any_shape(random), device);
    const auto csr_bytes = static_cast<double>(A.nnz() * (sizeof(T) + 4) + (A.rows() + 1) * 8);
    EXPECT_LE(plan_info(A).bytes, 1.5 * csr_bytes + 256);
  });
}

DEVICE_TEST(Log, CountsCallsAndFlopsOnlyWhileOn) {
  const Matrix<T> A = matrix_of<T>(Model::laplacian(100), device);
  const Vector<T> x = A.right_vector();
  Vector<T> y = A.left_vector();
  log::clear();
  multiply(A, x, y);
  EXPECT_THAT(log::entries(), testing::IsEmpty());
  log::start();
  multiply(A, x, y);
  multiply(A, x, y);
  log::stop();
  const log::Entry entry = log::entries().at(0);
  EXPECT_EQ(entry.name, "MatMult");
  EXPECT_EQ(entry.calls, 2);
  EXPECT_EQ(entry.flops, 2 * 2 * 298);
  EXPECT_GT(entry.seconds, 0);
  EXPECT_EQ(entry.to_device.count + entry.to_host.count, 0);
  EXPECT_THAT(log::table(), testing::ContainsRegex("MatMult +2 "));
}

}  // namespace
}  // namespace sparsa::test
