#include "sparsa/product.hpp"

#include "product/computed.hpp"
#include "product/models.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/matrix_ops.hpp"
#include "sparsa/multiply.hpp"
#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

using namespace std::complex_literals;

const Model small = Model::dense({{1, 2, 0}, {0, 3, 4}, {5, 0, 6}});
const Model changed = Model::dense({{1, 7, 0}, {0, 3, 4}, {5, 0, 6}});
const Model changed_square = Model::dense({{1, 28, 28}, {20, 9, 36}, {35, 35, 36}});

Offset any_size(Random& random) { return uniform(random, 0, 15) == 0 ? 0 : uniform(random, 1, 30); }

/// A matrix that is stored as is or transposed, and the model of op(matrix).
template <Scalar T>
struct Drawn {
  Drawn(Random& random, Shape shape, const Device& device)
      : op(all_ops[uniform(random, 0, 2)]),
        model(filled<T>(any_pattern(random, shape), random)),
        matrix(matrix_of<T>(model.under(op), device)) {}

  void change(Random& random) {
    model = filled<T>(model, random);
    overwrite(matrix, model.under(op));
  }

  [[nodiscard]] MatrixView<T> view() const { return {matrix, op}; }

  Op op;
  Model model;
  Matrix<T> matrix;
};

SCALAR_TEST(Product, MatchesTheOracleUnderEveryTransposeAsValuesChange) {
  for_seeds([&](Random& random) {
    const std::array sizes{any_size(random), any_size(random), any_size(random), any_size(random)};
    Drawn<T> A(random, {sizes[0], sizes[1]}, device);
    Drawn<T> B(random, {sizes[1], sizes[2]}, device);
    const Drawn<T> C(random, {sizes[2], sizes[3]}, device);
    const Product two = product(A.view(), B.view());
    const Product three = product(A.view(), B.view(), C.view());
    for (Drawn<T>* next : {&A, &B}) {
      const Model pair = A.model * B.model;
      ASSERT_EQ(model_of(two.matrix()), pair);
      ASSERT_EQ(model_of(three.matrix()), pair * C.model);
      next->change(random);
    }
    ASSERT_EQ(model_of(two.matrix()), A.model * B.model);
  });
}

COMPLEX_TEST(Product, GalerkinFormsConjugateOnlyWhereTheySaySo) {
  Random random(1);
  const Model a = filled<T>(stencil(random, {20, 20}, 2), random);
  const Model p = filled<T>(power_law(random, {20, 7}, 30), random);
  const Model r = p.under(Op::transpose);
  const Matrix<T> A = matrix_of<T>(a, device);
  const Matrix<T> P = matrix_of<T>(p, device);
  const Matrix<T> R = matrix_of<T>(r, device);
  EXPECT_EQ(model_of(ptap(A, P).matrix()), r * a * p);
  EXPECT_EQ(model_of(phap(A, P).matrix()), p.under(Op::adjoint) * a * p);
  EXPECT_EQ(model_of(rart(A, R).matrix()), r * a * p);
  EXPECT_EQ(model_of(rarh(A, R).matrix()), r * a * r.under(Op::adjoint));
}

DEVICE_TEST(Product, RowsThatRepeatGetTheirOwnColumnsAndValues) {
  for_seeds([&](Random& random) {
    const Offset block = uniform(random, 1, 3);
    const Shape shape{300 / block / block, 300 / block / block};
    const Model a = filled<T>(stencil(random, shape, block), random);
    const Model b =
        filled<T>(stencil(random, shape, uniform(random, 0, 3) == 0 ? 1 : block), random);
    ASSERT_EQ(model_of(product(matrix_of<T>(a, device), matrix_of<T>(b, device)).matrix()), a * b);
  });
}

template <Scalar T>
void expect_right_in_any_budget(Model a, Model b, Random& random, const Device& device) {
  a = filled<T>(a, random);
  b = filled<T>(b, random);
  const Model expected = a * b;
  for (const ProductOptions options : {ProductOptions{}, ProductOptions{.budget = 0}}) {
    const Product C = product(matrix_of<T>(a, device), matrix_of<T>(b, device), options);
    ASSERT_TRUE(model_of(C.matrix()) == expected) << b.shape.cols;
  }
}

DEVICE_TEST(Product, RowsOfEveryLengthAreRightHoweverFarApartTheirColumnsAre) {
  Random random(2);
  for (const Offset cols : {Offset{20'000}, Offset{3'000'000}, Offset{2'147'483'647}}) {
    Model a{{400'000, 12}};  // The empty rows buy a wide table.
    Model b{{12, cols}};
    for (Offset k = 0; k < 12; ++k) {
      for (const Offset row : {k, (k + 1) % 12}) a.entries[{row, k}] = 1;
      for (Offset i = 0; i < 2 << k; ++i) b.entries[{k, uniform(random, 0, cols - 1)}] = 1;
      b.entries[{k, 0}] = b.entries[{k, cols - 1}] = 1;
    }
    expect_right_in_any_budget<T>(a, b, random, device);
  }
}

SCALAR_TEST(Product, RowsOfThousandsOfTermsAreRightHoweverOftenTheyMeet) {
  Random random(4);
  for (const Offset cols : {3, 9000, 600'000}) {
    constexpr Offset inner = 3000;
    Model a{{8, inner}};
    Model b{{inner, cols}};
    for (Offset k = 0; k < inner; ++k) {
      for (Offset row = 0; row < 8; ++row) {
        if (k % (1 << row) == 0) a.entries[{row, k}] = 1;
      }
      if (k % 5 != 0) b.entries[{k, cols / 2}] = 1;
      for (Offset left = k % 1024 == 0 ? 3000 : k % 3; left > 0; --left)
        b.entries[{k, uniform(random, 0, cols - 1)}] = 1;
    }
    expect_right_in_any_budget<T>(a, b, random, device);
  }
}

DEVICE_TEST(Product, ARowWhoseTermsCoincideIsCountedOnlyOnce) {
  // The last rows have 60 terms and 30 entries. The others have 30 entries in A, and one term.
  Model a{{7000, 32}};
  Model b{{32, 40}, {{{0, 39}, 1}}};
  for (Offset k = 0; k < 30; ++k) {
    for (Offset row = 0; row < 6000; ++row) a.entries[{row, k}] = 1;
    b.entries[{30, k}] = b.entries[{31, k}] = 1;
  }
  for (Offset row = 6000; row < 7000; ++row) a.entries[{row, 30}] = a.entries[{row, 31}] = 1;
  Random random(5);
  expect_right_in_any_budget<T>(a, b, random, device);
}

DEVICE_TEST(Product, ManyRowsOfManyTermsAreCountedWhetherFewOrMostCoincide) {
  // Row k of B has the columns from 12 k to 12 k + 299. Each row of A takes two, up to 39 apart.
  Model a{{4200, 40}};
  Model b{{40, 800}};
  for (Offset k = 0; k < 40; ++k) {
    for (Offset column = 0; column < 300; ++column) b.entries[{k, 12 * k + column}] = 1;
  }
  std::vector<Offset> expected{0};
  for (Offset row = 0; row < 4200; ++row) {
    const Offset apart = 1 + row % 39;
    a.entries[{row, 0}] = a.entries[{row, apart}] = 1;
    expected.push_back(expected.back() + 300 + std::min<Offset>(12 * apart, 300));
  }
  // Beside as many short rows, the long ones are listed.
  for (const Offset short_rows : {0, 4200}) {
    a.shape.rows += short_rows;
    expected.resize(a.shape.rows + 1, expected.back());
    const Matrix<T> C = product(matrix_of<T>(a, device), matrix_of<T>(b, device)).matrix();
    EXPECT_TRUE(std::ranges::equal(C.offsets(Side::host), expected));
  }
}

DEVICE_TEST(Product, ALongRowThatMeetsOnlyEmptyRowsIsEmpty) {
  const Model a = ones({2, 3000});
  const Model b{{3000, 700'000}};
  EXPECT_EQ(product(matrix_of<T>(a, device), matrix_of<T>(b, device)).matrix().nnz(), 0);
}

DEVICE_TEST(Product, SharedMapsHoldRowsOfMoreThan256Entries) {
  Random random(3);
  const Model a = filled<T>(ones({20, 2}), random);
  const Model b = filled<T>(ones({2, 300}), random);
  EXPECT_TRUE(
      model_of(product(matrix_of<T>(a, device), matrix_of<T>(b, device)).matrix()) == a * b);
}

DEVICE_TEST(Product, ARowOfTheIntermediateMayTakeMostOfTheBudget) {
  Random random(4);
  const Model a = filled<T>(ones({1, 1}), random);
  const Model b = filled<T>(ones({1, 3000}), random);
  const Model c = filled<T>(ones({3000, 1}), random);
  const Matrix<T> A = matrix_of<T>(a, device);
  const Matrix<T> B = matrix_of<T>(b, device);
  Product three = product(A, B, matrix_of<T>(c, device), {.budget = 50'000});
  EXPECT_EQ(model_of(three.matrix()), a * b * c);
  three.refresh(A, B, matrix_of<T>(ones(c.shape), device));
  EXPECT_EQ(model_of(three.matrix()), a * b * ones(c.shape));
}

DEVICE_TEST(Product, EmptyShapesGiveEmptyResults) {
  const auto of = [&](Shape left, Shape right) {
    return model_of(product(matrix_of<T>({left}, device), matrix_of<T>({right}, device)).matrix());
  };
  EXPECT_EQ(of({2, 0}, {0, 3}), (Model{{2, 3}}));
  EXPECT_EQ(of({0, 4}, {4, 0}), (Model{{0, 0}}));
}

DEVICE_TEST(Product, ACancelledEntryStaysAndCanComeBack) {
  const Matrix<T> A = matrix_of<T>(ones({1, 2}), device);
  Product C = product(A, matrix_of<T>(Model::dense({{1}, {-1}}), device));
  EXPECT_EQ(model_of(C.matrix()), (Model{{1, 1}, {{{0, 0}, 0}}}));
  C.refresh(A, matrix_of<T>(ones({2, 1}), device));
  EXPECT_EQ(model_of(C.matrix()), Model::dense({{2}}));
}

DEVICE_TEST(Product, NothingIsLeftFromEarlierValuesOrFreedMemory) {
  const Matrix<T> P = matrix_of<T>(Model::dense({{1, 0}, {1, 0}, {0, 1}}), device);
  Matrix<T> A = matrix_of<T>(small, device);
  for (int run = 0; run < 100; ++run) {
    scale(A, not_a_number<T>);
    const Product coarse = ptap(A, P);
    overwrite(A, small);
    ASSERT_EQ(model_of(coarse.matrix()), Model::dense({{6, 4}, {5, 6}}));
  }
}

DEVICE_TEST(Product, FollowsEveryWayOfChangingATransposedOperand) {
  const Matrix<T> B = matrix_of<T>(small, device);
  const Matrix<T> next = matrix_of<T>(changed, device);
  const std::vector<std::function<void(Matrix<T>&)>> ways{
      [&](Matrix<T>& A) { A.set_values(next); },
      [&](Matrix<T>& A) { A.set_values(std::vector<T>{1, 7, 3, 4, 5, 6}); },
      [&](Matrix<T>& A) { A.add_values(std::vector<T>{0, 5, 0, 0, 0, 0}); },
      [&](Matrix<T>& A) { A.update_values(Side::host)[1] = 7; },
      [&](Matrix<T>& A) {
        A.set_layout(Layout::csr);
        overwrite(A, changed);
      },
  };
  for (const auto& change : ways) {
    Matrix<T> A = copy(B);
    const Product C = product(transpose(A), B);
    change(A);
    EXPECT_EQ(model_of(C.matrix()), Model::dense({{26, 2, 30}, {7, 23, 12}, {30, 12, 52}}));
  }
}

DEVICE_TEST(Product, ThePlansOfTheResultFollowIt) {
  Matrix<T> A = matrix_of<T>(small, device);
  const Product square = product(A, A);
  EXPECT_EQ(model_of(square.matrix()), Model::dense({{1, 8, 8}, {20, 9, 36}, {35, 10, 36}}));
  prepare(transpose(square.matrix()));
  overwrite(A, changed);
  Vector<T> y = A.left_vector();
  multiply(transpose(square.matrix()), vector_of<T>({1, 0, 0}, device), y);
  EXPECT_EQ(values_of(y), (Values{1, 28, 28}));
}

DEVICE_TEST(Product, OnceCapturedIsComputedAtEachWriteOfItsPresentOperands) {
  Matrix<T> A = matrix_of<T>(small, device);
  Matrix<T> B = copy(A);
  {
    Product C = product(transpose(A), B);
    const Matrix<T>& result = C.matrix();
    C.state().follow_writes();
    {
      const auto a = A.update_values(Side::host);
      const auto b = B.update_values(Side::host);
      a[1] = b[1] = 7;
    }
    EXPECT_EQ(model_of(result), changed.under(Op::transpose) * changed);
    Matrix<T> other = copy(A);
    C.refresh(other, B);
    overwrite(other, small);
    EXPECT_EQ(model_of(result), small.under(Op::transpose) * changed);
  }
  overwrite(B, small);  // Its follower is gone.
}

DEVICE_TEST(Product, RefusesOperandsThatDoNotFitAndKeepsItsOwn) {
  const Matrix<T> A = matrix_of<T>(changed, device);
  const Matrix<T> wide = matrix_of<T>(ones({2, 3}), device);
  EXPECT_THAT(
      [&] { static_cast<void>(product(A, wide)); }, Refuses("factor 2 must have 3 rows", "2 x 3"));
  EXPECT_THAT([&] { static_cast<void>(product(A, transpose(wide), A)); },
      Refuses("factor 3 must have 2 rows"));

  Product C = product(A, A);
  const Matrix<T> same = matrix_of<T>(small, device);
  const Matrix<T> moved = matrix_of<T>(Model::dense({{1, 2, 0}, {3, 0, 4}, {5, 0, 6}}), device);
  const Matrix<T> shorter = matrix_of<T>(Model::dense({{1, 2, 0}, {0, 3, 4}, {5, 0, 0}}), device);
  EXPECT_THAT([&] { C.refresh(same, moved); }, Refuses("pattern of the second operand", "row 1"));
  EXPECT_THAT([&] { C.refresh(shorter, same); }, Refuses("pattern of the first operand", "row 2"));
  EXPECT_THAT([&] { C.refresh(wide, same); }, Refuses("first operand is 2 x 3"));
  EXPECT_THAT([&] { C.refresh(same, same, same); }, Refuses("has 2 operands"));
  EXPECT_THAT([&] { C.refresh(C.matrix(), same); }, Refuses("the result itself"));
  C.refresh();
  EXPECT_EQ(model_of(C.matrix()), changed_square);
}

SCALAR_TEST(Sum, MatchesTheOracleAsValuesAndCoefficientsChange) {
  for_seeds([&](Random& random) {
    const Shape shape{any_size(random), any_size(random)};
    Drawn<T> A(random, shape, device);
    Drawn<Real<T>> B(random, shape, device);
    const Values c = random_values<T>(random, 4);
    const std::vector<T> t = as<T>(c);
    const ProductOptions options{.budget = 1U << uniform(random, 0, 14)};
    Sum S = sum(t[0], A.view(), t[1], B.view(), options);
    ASSERT_LE(S.workspace_bytes(), options.budget);
    B.change(random);
    ASSERT_EQ(model_of(S.matrix()), weighted_sum(c[0], A.model, c[1], B.model));
    S.refresh(t[2], t[3]);
    ASSERT_EQ(model_of(S.matrix()), weighted_sum(c[2], A.model, c[3], B.model));
  });
}

DEVICE_TEST(Sum, RealMatricesTakeComplexCoefficients) {
  const Model mass = Model::dense({{2, 0, 0}, {0, 1, 0}, {0, 0, 3}});
  const Matrix<T> K = matrix_of<T>(small, device);
  const Matrix<T> M = matrix_of<T>(mass, device);
  Sum<std::complex<double>> S = sum(1, K, -2i, M);
  EXPECT_EQ(model_of(S.matrix()), weighted_sum(1, small, -2i, mass));
  S.refresh(1i, matrix_of<std::complex<double>>(changed, device), 3, M);
  EXPECT_EQ(model_of(S.matrix()), weighted_sum(1i, changed, 3, mass));
  EXPECT_THAT([&] { S.refresh(1, M, 1, M); }, Refuses("pattern of the first operand"));
  EXPECT_EQ(model_of(sum(1i, K, 2, matrix_of<T>(changed, device)).matrix()),
      weighted_sum(1i, small, 2, changed));
}

DEVICE_TEST(Sum, AddsColumnsAndKeepsTheUnionWithoutReadingAZeroTerm) {
  const Matrix<T> A = matrix_of<T>(Model::dense({{1}, {0}, {2}}), device);
  Matrix<T> B = matrix_of<T>(Model::dense({{0}, {3}, {4}}), device);
  Sum S = sum(1, A, 2, B);
  EXPECT_EQ(model_of(S.matrix()), Model::dense({{1}, {6}, {10}}));
  scale(B, not_a_number<T>);
  S.refresh(1, 0);
  EXPECT_EQ(model_of(S.matrix()), (Model{{3, 1}, {{{0, 0}, 1}, {{1, 0}, 0}, {{2, 0}, 2}}}));
  EXPECT_THAT([&] { static_cast<void>(sum(1, A, 1, transpose(B))); },
      Refuses("B is 1 x 3, but must be 3 x 1"));
}

SCALAR_TEST(Product, ASquareLargeEnoughToFillAGpuActsAsItsFactorTwice) {
  const Matrix<T> A = generate<T>("diffusion2d:460", device);
  const Vector<T> x = random_vector<T>({A.rows(), 1}, device);
  Vector<T> once = A.left_vector();
  Vector<T> twice = A.left_vector();
  multiply(A, x, once);
  multiply(A, once, twice);
  multiply(product(A, A).matrix(), x, once);
  axpy(-1, twice, once);
  EXPECT_LE(norm(once), 10 * epsilon<T> * norm(twice));
}

}  // namespace
}  // namespace sparsa::test
