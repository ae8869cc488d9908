#include "sparsa/multiply.hpp"

#include <thread>

#include "multiply/shapes.hpp"
#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

template <Scalar T>
Values product(MatrixView<T> A, const Values& x) {
  Vector<T> y(A.shape().rows, A.matrix.device());
  fill(y, not_a_number<T>);
  multiply(A, vector_of<T>(x, A.matrix.device()), y);
  return values_of(y);
}

const Model small = Model::dense({{1, 2, 0}, {0, 3, 4}, {5, 0, 6}});

SCALAR_TEST(Multiply, MatchesTheOracleInEveryLayoutAsValuesChange) {
  for_seeds([&](Random& random) {
    const Model pattern = any_shape(random);
    Matrix<T> A = matrix_of<T>(pattern, device);
    for (const Layout layout : all_layouts) {
      A.set_layout(layout);
      for (const Op op : {all_ops[uniform(random, 0, 2)], Op::plain}) {
        const Model model = with_values<T>(pattern, random, all_ops[uniform(random, 0, 2)]);
        overwrite(A, model);
        const MatrixView view(A, op);
        const Values x = random_values<T>(random, view.shape().cols);
        ASSERT_EQ(product(view, x), model.under(op).times(x))
            << name(layout) << ": " << plan_info(view).description;
      }
    }
  });
}

SCALAR_TEST(Multiply, ScalesAndAddsEveryColumn) {
  for_seeds([&](Random& random) {
    const Model model = with_values<T>(any_shape(random), random);
    if (model.shape.cols == 0) return;
    Matrix<T> A = matrix_of<T>(model, device);
    A.set_layout(all_layouts[uniform(random, 0, 4)]);
    const Offset columns = uniform(random, 1, 3);
    const Values c = random_values<T>(random, 2);
    const Values u = random_values<T>(random, A.cols() * columns);
    const Values v = random_values<T>(random, A.rows() * columns);
    Values sum = model.times(u);
    Values scaled = sum;
    for (std::size_t i = 0; i < v.size(); ++i) {
      scaled[i] = c[0] * sum[i] + c[1] * v[i];
      sum[i] += v[i];
    }
    const Vector<T> x = vector_of<T>(u, device, columns);
    Vector<T> y = vector_of<T>(v, device, columns);
    Vector<T> z = A.left_vector(columns);
    multiply_add(A, x, y, z);
    EXPECT_EQ(values_of(z), sum);
    multiply(as<T>(c)[0], A, x, as<T>(c)[1], y);
    EXPECT_EQ(values_of(y), scaled);
  });
}

SCALAR_TEST(Multiply, AnInfReachesOnlyTheRowsThatUseIt) {
  for_seeds([&](Random& random) {
    const Model model = any_shape(random);
    if (model.shape.cols == 0) return;
    Matrix<T> A = matrix_of<T>(model, device);
    const Offset poisoned = uniform(random, 0, 1) * uniform(random, 0, A.cols() - 1);
    Values x = random_values<T>(random, A.cols());
    const Values clean = model.times(x);
    x[poisoned] = HUGE_VAL;
    for (const Layout layout : all_layouts) {
      A.set_layout(layout);
      const Values y = product<T>(A, x);
      for (Offset row = 0; row < A.rows(); ++row) {
        if (model.entries.contains({row, poisoned})) {
          ASSERT_FALSE(std::isfinite(y[row].real())) << name(layout) << ", row " << row;
        } else {
          ASSERT_EQ(y[row], clean[row]) << name(layout) << ", row " << row;
        }
      }
    }
  });
}

DEVICE_TEST(Multiply, FindsColumnsScatteredOverALargeVector) {
  Random random(1);
  Model model{{1003, 1'600'000}};
  for (Offset entry = 0; entry < 5000; ++entry) {
    const Offset column = uniform(random, 0, model.shape.cols - 1);
    model.entries[{uniform(random, 0, model.shape.rows - 1), column}] = 1 + entry % 3;
  }
  Matrix<T> A = matrix_of<T>(model, device);
  A.set_layout(Layout::ell);
  const Values x = random_values<T>(random, model.shape.cols);
  Vector<T> y = A.left_vector();
  multiply(A, vector_of<T>(x, device), y);
  EXPECT_EQ(values_of(y), model.times(x));
}

COMPLEX_TEST(Multiply, OnlyTheAdjointConjugates) {
  Matrix<T> Z = matrix_of<T>(Model::dense({{{1, 2}, 3}, {{0, 4}, {5, -1}}}), device);
  const Values z{1, {0, 1}};
  for (const Layout layout : all_layouts) {
    Z.set_layout(layout);
    EXPECT_EQ(product<T>(Z, z), (Values{{1, 5}, {1, 9}}));
    EXPECT_EQ(product(transpose(Z), z), (Values{{-3, 2}, {4, 5}}));
    EXPECT_EQ(product(adjoint(Z), z), (Values{{5, -2}, {2, 5}}));
  }
}

SCALAR_TEST(Multiply, TakesEmptyShapes) {
  for (const Layout layout : all_layouts) {
    for (const Shape shape : {Shape{0, 0}, Shape{0, 3}, Shape{3, 0}, Shape{3, 3}}) {
      Matrix<T> A = matrix_of<T>({shape}, device);
      A.set_layout(layout);
      EXPECT_EQ(product<T>(A, Values(shape.cols, 1)), Values(shape.rows));
      EXPECT_EQ(product(transpose(A), Values(shape.rows, 1)), Values(shape.cols));
      Vector<T> y = vector_of<T>(Values(shape.rows, 7), device);
      multiply_add(A, A.right_vector(), y, y);
      EXPECT_EQ(values_of(y), Values(shape.rows, 7));
    }
  }
  const Matrix<T> A = matrix_of<T>(small, device);
  Vector<T> none = A.left_vector(0);
  multiply(A, A.right_vector(0), none);
  EXPECT_EQ(none.shape(), (Shape{3, 0}));
}

SCALAR_TEST(Multiply, ALongRowOrColumnHasTheSameBitsEveryTime) {
  constexpr Offset length = 100'000;
  Model model{{1, length}};
  for (Offset j = 0; j < length; ++j)
    model.entries[{0, j}] = std::array{1e8, 1.0, -1e8, 0.3}[j % 4];
  Matrix<T> row = matrix_of<T>(model, device);
  const Matrix<T> column = matrix_of<T>(model.under(Op::transpose), device);
  const Values ones(length, 1);
  const Values first = product<T>(row, ones);
  EXPECT_NEAR(first[0].real(), 1.3 * length / 4, 1e8 * length * epsilon<T>);
  for (const int threads : {1, 3, 2, 2, 2, 2}) {
    set_threads(threads);
    EXPECT_EQ(product<T>(row, ones), first);
    EXPECT_EQ(product(transpose(column), ones), first);
  }
  row.set_layout(Layout::ell);
  EXPECT_EQ(product<T>(row, ones), first);
}

DEVICE_TEST(Multiply, APreparedOneAllocatesNothingEvenAfterNewValues) {
  Random random(1);
  const Model model = banded(random, {500, 500}, {-20, -1, 0, 1, 20});
  Matrix<T> A = matrix_of<T>(model, device);
  const Vector<T> x = vector_of<T>(Values(500, 1), device);
  Vector<T> y = A.left_vector();
  prepare(A);
  prepare(transpose(A));
  const Model next = with_values<T>(model, random);
  overwrite(A, next);
  const auto before = device.memory_use().allocations;
  multiply(A, x, y);
  multiply(transpose(A), x, y);
  EXPECT_EQ(device.memory_use().allocations, before);
  EXPECT_EQ(values_of(y), next.under(Op::transpose).times(Values(500, 1)));
}

DEVICE_TEST(Multiply, ThreadsShareAMatrix) {
  Random random(2);
  const Model model = with_values<T>(scattered(random, {3000, 3000}, 6, 3000), random);
  const Matrix<T> A = matrix_of<T>(model, device);
  std::vector<std::jthread> threads;
  for (int k = 1; k <= 4; ++k) {
    threads.emplace_back([&, k] {
      const Op op = all_ops[k % 2];
      EXPECT_EQ(product<T>({A, op}, Values(3000, k)), model.under(op).times(Values(3000, k)));
    });
  }
}

DEVICE_TEST(Multiply, MisuseIsRefused) {
  const Matrix<T> A = matrix_of<T>(small, device);
  Vector<T> x = vector_of<T>({1, 2, 3}, device);
  Vector<T> wrong(2, device);
  EXPECT_THAT([&] { multiply(A, wrong, x); }, Refuses("x is 2 x 1", "3 x 1"));
  EXPECT_THAT([&] { multiply(A, x, wrong); }, Refuses("y is 2 x 1", "3 x 1"));
  EXPECT_THAT([&] { multiply(A, x, x); }, Refuses("share memory"));
  EXPECT_EQ(product<T>(A, values_of(x)), (Values{5, 18, 23}));
}

}  // namespace
}  // namespace sparsa::test
