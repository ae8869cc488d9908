#include "sparsa/matrix_ops.hpp"

#include <algorithm>
#include <numeric>

#include "backend/buffer.hpp"
#include "matrix/triplets.hpp"
#include "sparsa/assembly.hpp"
#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

using detail::Buffer;

Model changed(Model model, const std::function<Value(Offset, Offset, Value)>& change) {
  for (auto& [at, value] : model.entries) value = change(at.first, at.second, value);
  return model;
}

Model picked(const Model& model, const List& rows, const List& columns) {
  Model result{{std::ssize(rows), std::ssize(columns)}};
  for (Offset i = 0; i < std::ssize(rows); ++i) {
    for (Offset j = 0; j < std::ssize(columns); ++j) {
      const auto entry = model.entries.find({rows[i], columns[j]});
      if (entry != model.entries.end()) result.entries[{i, j}] = entry->second;
    }
  }
  return result;
}

List random_list(Random& random, Offset bound) {
  List list(uniform(random, 0, bound * 3 / 2));
  for (Index& index : list) index = static_cast<Index>(uniform(random, 0, bound - 1));
  return list;
}

List random_permutation(Random& random, Offset count) {
  List list(count);
  std::iota(list.begin(), list.end(), 0);
  std::ranges::shuffle(list, random);
  return list;
}

SCALAR_TEST(MatrixOps, ReadersMatchTheirDefinitions) {
  for_seeds([&](Random& random) {
    const Model model = random_model<T>(random);
    const auto [rows, cols] = model.shape;
    Values dense(rows * cols);
    Values on_diagonal(std::min(rows, cols));
    std::vector<double> row_sums(rows + 1);
    std::vector<double> column_sums(cols + 1);
    double squares = 0;
    for (const auto& [at, value] : model.entries) {
      dense[at.second * rows + at.first] = value;
      if (at.first == at.second) on_diagonal[at.first] = value;
      row_sums[at.first] += std::abs(value);
      column_sums[at.second] += std::abs(value);
      squares += std::norm(value);
    }
    const Matrix<T> A = matrix_of<T>(model, device);
    EXPECT_EQ(values_of(to_dense(A)), dense);
    EXPECT_EQ(values_of(diagonal(A)), on_diagonal);
    for (const auto& [kind, exact] : {std::pair(Norm::one, std::ranges::max(column_sums)),
             {Norm::two, std::sqrt(squares)}, {Norm::infinity, std::ranges::max(row_sums)}}) {
      EXPECT_NEAR(norm(A, kind), exact, 64 * epsilon<T> * exact);
    }
    EXPECT_EQ(model_of(copy(A)), model);
    EXPECT_EQ(model_of(copy(A, Device::cpu())), model);
    EXPECT_EQ(model_of(copy(transpose(A))), model.under(Op::transpose));
    EXPECT_EQ(model_of(copy(adjoint(A))), model.under(Op::adjoint));
  });
}

SCALAR_TEST(MatrixOps, NormsHoldAtBothEndsOfTheRangeAndShowANaN) {
  using Limits = std::numeric_limits<Real<T>>;
  for (const double unit : {double{Limits::max()} / 16, double{Limits::min()} * 16}) {
    const Matrix<T> A = matrix_of<T>(Model::dense({{3 * unit, 0}, {0, -4 * unit}}), device);
    EXPECT_NEAR(norm(A) / unit, 5, 16 * epsilon<T>);
  }
  Model model = Model::laplacian(3000);
  model.entries[{1234, 1233}] = not_a_number<double>;
  const Matrix<T> A = matrix_of<T>(model, device);
  for (const Norm kind : {Norm::one, Norm::two, Norm::infinity}) {
    EXPECT_TRUE(std::isnan(norm(A, kind)));
  }
}

SCALAR_TEST(MatrixOps, SymmetryIsJudgedAgainstTheRows) {
  const auto symmetric = [&](const Model& model, double tolerance = 0) {
    return is_symmetric(matrix_of<T>(model, device), tolerance);
  };
  Model model = Model::laplacian(50);
  model.entries[{0, 49}] = 0;
  EXPECT_TRUE(symmetric(model));
  model.entries[{0, 49}] = 0.25;
  EXPECT_FALSE(symmetric(model));
  EXPECT_FALSE(symmetric(model, 0.12));
  EXPECT_TRUE(symmetric(model, 0.125));
  model.entries[{0, 49}] = not_a_number<double>;
  EXPECT_FALSE(symmetric(model, 1));
  EXPECT_FALSE(symmetric(Model{{2, 3}}));
  EXPECT_TRUE(symmetric(Model{{0, 0}}));
  EXPECT_THAT([&] { symmetric(model, -1); }, Refuses("tolerance", "-1"));
}

DEVICE_TEST(MatrixOps, OneEntryWithoutAMirrorImageBreaksSymmetry) {
  constexpr Offset n = 4000;
  Model model = Model::laplacian(n);
  for (Offset i = 0; i < n / 2; i += 3)
    model.entries[{i, n - 1 - i}] = model.entries[{n - 1 - i, i}] = 5;
  EXPECT_TRUE(is_symmetric(matrix_of<T>(model, device)));
  for (const auto& place : {std::pair<Offset, Offset>{3, 9}, {9, 3}, {3, n - 9}, {n - 9, 3}}) {
    model.entries[place] = 0;
    EXPECT_TRUE(is_symmetric(matrix_of<T>(model, device)));
    model.entries[place] = 1;
    EXPECT_FALSE(is_symmetric(matrix_of<T>(model, device)));
    model.entries.erase(place);
  }
}

COMPLEX_TEST(MatrixOps, HermitianIsNotSymmetric) {
  const Value i(0, 1);
  const auto verdicts = [&](const std::vector<Values>& rows) {
    const Matrix<T> A = matrix_of<T>(Model::dense(rows), device);
    return std::pair(is_symmetric(A), is_hermitian(A));
  };
  EXPECT_EQ(verdicts({{1, i}, {-i, 2}}), std::pair(false, true));
  EXPECT_EQ(verdicts({{1, i}, {i, 2}}), std::pair(true, false));
  EXPECT_EQ(verdicts({{i, 0}, {0, 2}}), std::pair(true, false));
}

DEVICE_TEST(MatrixOps, ACopyHasItsOwnValuesAndTheSameLayout) {
  Matrix<T> A = matrix_of<T>(small_model(), device);
  A.set_layout(Layout::ell);
  A.set_values(Buffer<T>(device, as<T>({1, 7, 3, 4, 5, 6})).span());
  const Matrix<T> B = copy(A);
  scale(A, 0);
  EXPECT_EQ(model_of(B), Model::dense({{1, 7, 0}, {0, 3, 4}, {5, 0, 6}}));
  EXPECT_EQ(norm(A), 0);
  EXPECT_EQ(B.layout(), Layout::ell);
  EXPECT_EQ(B.columns(Side::device).data(), A.columns(Side::device).data());
}

SCALAR_TEST(MatrixOps, AConvertedMatrixHasTheSameEntriesAndInputOrder) {
  using Other = std::complex<std::conditional_t<sizeof(Real<T>) == 4, double, float>>;
  for_seeds([&](Random& random) {
    const Model model = random_model<T>(random);
    ASSERT_EQ(model_of(convert<Other>(matrix_of<T>(model, device))), model);
  });
  const std::vector<Index> backwards{1, 0};
  Matrix<T> A = convert<T>(
      from_triplets<double>({2, 2}, backwards, backwards, std::vector{0.1, 1.0}, device));
  EXPECT_EQ(A.read_values(Side::host)[1], static_cast<Real<T>>(0.1));
  A.set_values(std::vector<T>{3, 4});
  EXPECT_EQ(model_of(A), Model::dense({{4, 0}, {0, 3}}));
}

SCALAR_TEST(MatrixOps, ScalingsAndShiftsMatchTheirDefinitions) {
  for_seeds([&](Random& random) {
    Model model = random_model<T>(random);
    const Values left = random_values<T>(random, model.shape.rows);
    const Values right = random_values<T>(random, model.shape.cols);
    const Values c = random_values<T>(random, 2);
    Matrix<T> A = matrix_of<T>(model, device);
    scale(A, as<T>(c)[0]);
    scale_rows(A, vector_of<T>(left, device));
    scale_columns(A, vector_of<T>(right, device));
    model =
        changed(model, [&](Offset i, Offset j, Value a) { return c[0] * left[i] * a * right[j]; });
    EXPECT_EQ(model_of(A), model);

    Matrix<T> B = with_diagonal(A);
    shift(B, as<T>(c)[1]);
    for (Offset i = 0; i < std::min(A.rows(), A.cols()); ++i) model.entries[{i, i}] += c[1];
    EXPECT_EQ(model_of(B), model);
    EXPECT_EQ(model_of(with_diagonal(B)), model);
  });
}

SCALAR_TEST(MatrixOps, SubmatricesAndPermutationsPickEntries) {
  for_seeds([&](Random& random) {
    const Model model = random_model<T>(random);
    const Matrix<T> A = matrix_of<T>(model, device);
    List rows = random_list(random, A.rows());
    List columns = random_list(random, A.cols());
    EXPECT_EQ(model_of(submatrix(A, Buffer<Index>(device, rows).span(), columns)),
        picked(model, rows, columns));
    rows = random_permutation(random, A.rows());
    columns = random_permutation(random, A.cols());
    EXPECT_EQ(model_of(permute(A, rows, Buffer<Index>(device, columns).span())),
        picked(model, rows, columns));
  });
}

DEVICE_TEST(MatrixOps, ARepeatedDenseRowCostsOnlyWhatIsTakenFromIt) {
  constexpr Index n = 200'000;
  List columns(n);
  std::iota(columns.begin(), columns.end(), 0);
  const std::vector<T> values(columns.begin(), columns.end());
  const Matrix<T> A = from_csr<T>({1, n}, List{0, n}, columns, values, device);
  EXPECT_EQ(values_of(to_dense(submatrix(A, List(n, 0), List{7}))), Values(n, 7));
}

SCALAR_TEST(MatrixOps, BoundaryConditionsKeepThePatternAndCorrectB) {
  for_seeds([&](Random& random) {
    Model model = random_model<T>(random);
    const Offset n = model.shape.rows = model.shape.cols =
        std::max(model.shape.rows, model.shape.cols);
    List rows = random_list(random, n);
    rows.resize(rows.size() / 3);
    for (const Index row : rows) model.entries[{row, row}] += 1;
    const auto listed = [&](Offset i) { return std::ranges::count(rows, i) > 0; };
    const Value d = random_values<T>(random, 1)[0];
    const Values b = random_values<T>(random, 2 * n);
    Values x = random_values<T>(random, 2 * n);
    Values known = x;
    for (Offset i = 0; i < 2 * n; ++i) {
      if (listed(i % n)) continue;
      x[i] = not_a_number<double>;
      known[i] = 0;
    }
    const Values moved = model.times(known);

    for (const bool columns_too : {false, true}) {
      const Model expected = changed(model, [&](Offset i, Offset j, Value a) {
        return listed(i) || (columns_too && listed(j)) ? (i == j ? d : 0) : a;
      });
      Values corrected = b;
      for (Offset i = 0; i < 2 * n; ++i) {
        if (columns_too) corrected[i] -= moved[i];
        if (listed(i % n)) corrected[i] = d * x[i];
      }
      Matrix<T> A = matrix_of<T>(model, device);
      Matrix<T> B = copy(A);
      const Vector<T> given = vector_of<T>(x, device, 2);
      Vector<T> right = vector_of<T>(b, device, 2);
      const Buffer<Index> on_device(device, rows);
      if (columns_too) {
        zero_rows_and_columns(A, on_device.span(), as<T>({d})[0], given, right);
        zero_rows_and_columns(B, rows, as<T>({d})[0]);
      } else {
        zero_rows(A, on_device.span(), as<T>({d})[0], given, right);
        zero_rows(B, rows, as<T>({d})[0]);
      }
      EXPECT_EQ(model_of(A), expected);
      EXPECT_EQ(model_of(B), expected);
      EXPECT_EQ(values_of(right), corrected);
    }
  });
}

DEVICE_TEST(MatrixOps, ZeroingNeedsNoDiagonalIfItsValueIsZero) {
  Matrix<T> A = matrix_of<T>(Model::dense({{1, 2}, {3, 0}, {4, not_a_number<T>}}), device);
  EXPECT_THAT([&] { zero_rows(A, List{2}); }, Refuses("row 2 of a 3 x 2 matrix"));
  EXPECT_THAT([&] { zero_rows_and_columns(A, List{0}); }, Refuses("A is 3 x 2"));
  zero_rows(A, List{2, 1}, 0);
  EXPECT_EQ(values_of(to_dense(A)), (Values{1, 0, 0, 2, 0, 0}));
}

DEVICE_TEST(MatrixOps, MisuseIsRefusedAndHarmless) {
  const Model model = Model::dense({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}});
  Matrix<T> A = matrix_of<T>(model, device);
  const Vector<T> x = vector_of<T>({1, 2, 3}, device);
  Vector<T> b = vector_of<T>({5, 7, 3}, device);
  Vector<T> two(2, device);
  const List all{0, 1, 2};
  EXPECT_THAT([&] { shift(A, 1); }, Refuses("shift: row 2", "with_diagonal"));
  EXPECT_THAT([&] { zero_rows(A, all, 1, x, b); }, Refuses("zero_rows: row 2", "with_diagonal"));
  EXPECT_THAT([&] { zero_rows_and_columns(A, all, 1, x, b); }, Refuses("row 2"));
  EXPECT_THAT([&] { zero_rows(A, List{0, 3}); }, Refuses("rows[1] is 3", "from 0 to 2"));
  EXPECT_THAT([&] { zero_rows(A, List{0}, 1, x, two); }, Refuses("b is 2 x 1"));
  EXPECT_THAT([&] { zero_rows(A, List{0}, 1, two, b); }, Refuses("x is 2 x 1"));
  EXPECT_THAT([&] { zero_rows_and_columns(A, List{0}, 1, b, b); }, Refuses("share memory"));
  EXPECT_THAT([&] { scale_rows(A, two); }, Refuses("d is 2 x 1", "3 x 1"));
  EXPECT_THAT([&] { scale_columns(A, two); }, Refuses("d is 2 x 1", "3 x 1"));
  EXPECT_THAT([&] { return submatrix(A, all, List{-1}); }, Refuses("columns[0] is -1"));
  EXPECT_THAT([&] { return permute(A, all, List{1, 0, 1}); },
      Refuses("columns[0] and columns[2] are both 1"));
  EXPECT_THAT([&] { return permute(A, List{2, 2, 0}, all); }, Refuses("rows[0] and rows[1]"));
  EXPECT_THAT([&] { return permute(A, List{0, 1}, all); }, Refuses("2 rows", "3 x 3"));
  {
    const auto open = b.read(Side::host);
    EXPECT_THAT([&] { zero_rows(A, List{0}, 1, x, b); }, Refuses("open on the host"));
  }
  EXPECT_EQ(model_of(A), model);
  EXPECT_EQ(values_of(b), (Values{5, 7, 3}));
}

}  // namespace
}  // namespace sparsa::test
