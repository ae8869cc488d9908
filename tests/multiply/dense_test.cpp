// Blocks of any width, order and leading dimension.
#include "multiply/shapes.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/multiply.hpp"
#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

/// Where a block lies in an array whose other items must stay as they are.
struct Arrangement {
  Arrangement(Random& random, Shape size, Major how)
      : shape(size),
        order(how),
        leading((how == Major::row ? size.cols : size.rows) +
                uniform(random, 0, 1) * uniform(random, 0, 4)) {}

  [[nodiscard]] Values spread(const Values& columns) const {
    const bool by_rows = order == Major::row;
    Values items(leading * (by_rows ? shape.rows : shape.cols), 99);
    for (Offset k = 0; k < std::ssize(columns); ++k) {
      const Offset i = k % shape.rows;
      const Offset j = k / shape.rows;
      items[by_rows ? i * leading + j : j * leading + i] = columns[k];
    }
    return items;
  }

  template <class V>
  DenseView<V> of(V& vector) const {
    return {vector, shape, order, leading};
  }

  Shape shape;
  Major order;
  Offset leading;
};

Major any_order(Random& random) { return static_cast<Major>(uniform(random, 0, 1)); }

SCALAR_TEST(Dense, AnyBlockMatchesTheOracleAndLeavesItsGaps) {
  for_seeds([&](Random& random) {
    const Model model = with_values<T>(any_shape(random), random, all_ops[uniform(random, 0, 2)]);
    if (model.shape.rows == 0 || model.shape.cols == 0) return;
    Matrix<T> A = matrix_of<T>(model, device);
    const MatrixView view(A, all_ops[uniform(random, 0, 2)]);
    const Offset columns = std::array{0, 1, 3, 4, 8, 14, 28}[uniform(random, 0, 6)];
    const Values c = random_values<T>(random, 2);
    const Values u = random_values<T>(random, view.shape().cols * columns);
    const Values v = random_values<T>(random, view.shape().rows * columns);
    Values expected = model.under(view.op).times(u);
    for (std::size_t i = 0; i < v.size(); ++i) expected[i] = c[0] * expected[i] + c[1] * v[i];

    for (const Layout layout : {Layout::automatic, all_layouts[uniform(random, 1, 4)]}) {
      A.set_layout(layout);
      const Major order = any_order(random);
      const Arrangement in(random, {view.shape().cols, columns}, order);
      const Arrangement out(random, {view.shape().rows, columns},
          uniform(random, 0, 3) == 0 ? any_order(random) : order);
      const Vector<T> x = vector_of<T>(in.spread(u), device);
      Vector<T> y = vector_of<T>(out.spread(v), device);
      multiply(as<T>(c)[0], view, in.of(x), as<T>(c)[1], out.of(y));
      ASSERT_EQ(values_of(y), out.spread(expected)) << plan_info(view).description;
    }
  });
}

DEVICE_TEST(Dense, LongRowsAndFarColumnsWorkInEitherOrder) {
  Random random(3);
  constexpr Offset cols = 70'000;
  constexpr Offset columns = 20;
  Model model = scattered(random, {64, cols}, 3, cols);
  for (Offset j = 0; j < 1000; ++j) model.entries[{5, 7 * j}] = model.entries[{63, j}] = 1;
  model = with_values<T>(model, random);
  Matrix<T> A = matrix_of<T>(model, device);
  const Values u = random_values<T>(random, cols * columns);
  const Values expected = model.times(u);
  for (const Major order : {Major::column, Major::row}) {
    const Arrangement in(random, {cols, columns}, order);
    const Arrangement out(random, {64, columns}, order);
    const Vector<T> x = vector_of<T>(in.spread(u), device);
    for (const Layout layout : {Layout::csr, Layout::ell, Layout::hyb}) {
      A.set_layout(layout);
      Vector<T> y = vector_of<T>(out.spread(Values(expected.size(), std::nan(""))), device);
      multiply(A, in.of(x), out.of(y));
      EXPECT_EQ(values_of(y), out.spread(expected)) << name(layout);
    }
  }
}

SCALAR_TEST(Dense, APowerLawMatrixGivesWhatItsColumnsDoOneByOne) {
  const Matrix<T> A = generate<T>("rmat:12", device);
  for (const Offset columns : {6, 44, 100}) {
    const Vector<T> x = random_vector<T>({A.cols(), columns}, device);
    Vector<T> y = A.left_vector(columns);
    multiply(A, x, y);
    const Values u = values_of(x);
    Values expected;
    for (auto first = u.begin(); first != u.end(); first += A.cols()) {
      Vector<T> column = A.left_vector();
      multiply(A, vector_of<T>({first, first + A.cols()}, device), column);
      std::ranges::copy(values_of(column), std::back_inserter(expected));
    }
    EXPECT_LT(relative_error(values_of(y), expected), 20 * epsilon<T>) << columns;
  }
}

DEVICE_TEST(Dense, AnInfReachesOnlyTheEntriesThatUseIt) {
  Random random(4);
  const Model model = banded(random, {40, 40}, {-3, 0, 2}, 5);
  Matrix<T> A = matrix_of<T>(model, device);
  Values u = random_values<T>(random, 4 * 40);
  u[0] = u[40 + 17] = HUGE_VAL;
  const Values expected = model.times(u);
  const Arrangement both(random, {40, 4}, Major::row);
  const Vector<T> x = vector_of<T>(both.spread(u), device);
  for (const Layout layout : all_layouts) {
    A.set_layout(layout);
    Vector<T> y = A.left_vector(4);
    multiply(A, both.of(x), y);
    const Values found = values_of(y);
    for (std::size_t i = 0; i < found.size(); ++i) EXPECT_EQ(found[i].real(), expected[i].real());
  }
}

SCALAR_TEST(Dense, AProjectionMatchesTheOracleAsValuesChange) {
  for_seeds([&](Random& random) {
    const Offset n = uniform(random, 1, 400);
    const Offset k = uniform(random, 0, 9);
    const Op op = all_ops[uniform(random, 1, 2)];
    const Model pattern = scattered(random, {n, n}, 2, n);
    Matrix<T> A = matrix_of<T>(pattern, device);
    Projection projection(A, k, op);
    for (int round = 0; round < 2; ++round) {
      const Model model = with_values<T>(pattern, random);
      overwrite(A, model);
      const Values p = random_values<T>(random, n * k);
      Model basis{{n, k}};
      for (Offset i = 0; i < n * k; ++i) basis.entries[{i % n, i / n}] = p[i];
      const Arrangement in(random, {n, k}, any_order(random));
      const Arrangement out(random, {k, k}, any_order(random));
      const Vector<T> P = vector_of<T>(in.spread(p), device);
      Vector<T> C = vector_of<T>(out.spread(Values(k * k, std::nan(""))), device);
      const auto before = device.memory_use().allocations;
      projection.compute(in.of(P), out.of(C));
      EXPECT_EQ(device.memory_use().allocations, before);
      ASSERT_EQ(values_of(C), out.spread(basis.under(op).times(model.times(p))));
    }
  });
}

DEVICE_TEST(Dense, ATransposedBlockGivesABtAndRARt) {
  const Matrix<T> A = matrix_of<T>(Model::dense({{1, 2, 0}, {0, 3, 4}, {5, 0, 6}}), device);
  const Vector<T> R = vector_of<T>({1, 0, 1, 0, 0, 1}, device, 3);
  Vector<T> product = A.left_vector(2);
  multiply(A, transpose(R), product);
  EXPECT_EQ(values_of(product), (Values{3, 3, 5, 0, 4, 6}));
  Vector<T> C({2, 2}, device);
  Projection(A, 2).compute(transpose(R), C);
  EXPECT_EQ(values_of(C), (Values{6, 5, 4, 6}));
}

DEVICE_TEST(Dense, AViewThatDoesNotFitIsRefused) {
  const Matrix<T> A = matrix_of<T>(Model::laplacian(3), device);
  const Vector<T> x(7, device);
  Vector<T> y = A.left_vector(2);
  const auto times = [&](Major order, Offset leading) {
    return [&, order, leading] { multiply(A, {x, {3, 2}, order, leading}, y); };
  };
  EXPECT_THAT(times(Major::column, 2), Refuses("leading dimension of x is 2", "3 items"));
  EXPECT_THAT(times(Major::row, 3), Refuses("only 7 items"));
  EXPECT_THAT(times(Major::row, Offset{1} << 62), Refuses("only 7 items"));
  EXPECT_NO_THROW(times(Major::column, 4)());
  EXPECT_THAT([&] { Projection(matrix_of<T>({{2, 3}}, device), 1); }, Refuses("square", "2 x 3"));
  EXPECT_THAT([&] { Projection(A, 3).compute(y, y); }, Refuses("P is 3 x 2"));
}

}  // namespace
}  // namespace sparsa::test
