// Inputs on which rows wait for each other in parallel, and on which a careless wait never ends.
#include <cstring>

#include "sparsa/factor.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/matrix_ops.hpp"
#include "sparsa/multiply.hpp"
#include "support/factoring.hpp"

namespace sparsa::test {
namespace {

/// Quiet and signalling, of both signs, with the least and the most bits set. Both parts of a
/// complex one are NaN.
template <Scalar T>
std::vector<T> every_nan() {
  using Bits = std::conditional_t<sizeof(Real<T>) == 4, std::uint32_t, std::uint64_t>;
  const auto infinity = std::bit_cast<Bits>(std::numeric_limits<Real<T>>::infinity());
  const Bits sign = ~(~Bits{0} >> 1);
  const Bits fraction = ~(infinity | sign);
  std::vector<T> nans;
  for (const Bits payload : {Bits{1}, fraction / 2, fraction / 2 + 1, fraction - 1, fraction}) {
    for (const Bits top : {infinity, infinity | sign}) {
      const std::array<Bits, 2> parts{top | payload, top | payload};
      std::memcpy(static_cast<void*>(&nans.emplace_back()), parts.data(), sizeof(T));
    }
  }
  return nans;
}

bool is_nan(Value value) { return std::isnan(value.real()) || std::isnan(value.imag()); }

SCALAR_TEST(Nan, ReachesExactlyTheRowsThatDependOnIt) {
  constexpr Offset n = 200;
  const Model model = triangle_of(Model::laplacian(n), Triangle::lower);
  for (const SolveLayout layout : all_solve_layouts) {
    for (const DiagonalKind diagonal : {DiagonalKind::stored, DiagonalKind::unit}) {
      Matrix<T> A = matrix_of<T>(model, device);
      const Triangular L(A, Triangle::lower, diagonal, {}, layout);
      const auto expect_nan_from = [&](Offset row, Vector<T> x) {
        L.solve(x, x);
        const Values values = values_of(x);
        EXPECT_EQ(std::ranges::find_if(values, is_nan) - values.begin(), row);
        EXPECT_EQ(std::ranges::count_if(values, is_nan), n - row);
      };
      for (const T nan : every_nan<T>()) {
        for (const Offset row : {0, 77}) {
          std::vector<T> b(n, 1);
          b[row] = nan;
          expect_nan_from(row, Vector(b, device));
        }
        A.update_values(Side::host)[2 * 50 - 1] = nan;  // Entry (50, 49).
        expect_nan_from(50, vector_of<T>(Values(n, 1), device));
        overwrite(A, model);
      }
    }
  }
}

/// Either is an honest answer to a NaN.
template <Scalar T>
bool is_refused_or_spreads(const Factor<T>& factor, const Vector<T>& b, Op op) {
  Vector<T> x(b.shape(), b.device());
  try {
    factor.solve(b, x, op);
  } catch (const Error& error) {
    return error.kind() != Error::Kind::device;
  }
  return std::isnan(norm(x));
}

SCALAR_TEST(Nan, NeitherHangsNorSpoilsAFactor) {
  Random random(1);
  const Model model = tame<T>(Model::laplacian(40), random, Symmetry::hermitian);
  const Vector<T> ones = vector_of<T>(Values(40, 1), device);
  for (const Factorization kind : all_factorizations) {
    for (const Shift shift :
        {Shift::none, Shift::nonzero, Shift::positive_definite, Shift::inblocks}) {
      SCOPED_TRACE(testing::Message()
                   << "kind " << static_cast<int>(kind) << ", shift " << static_cast<int>(shift));
      Matrix<T> A = matrix_of<T>(model, device);
      const Factor factor(A, kind, {.shift = shift, .layout = any_of(random, all_solve_layouts)});
      for (const T nan : every_nan<T>()) {
        const Op op = any_of(random, all_ops);
        EXPECT_TRUE(is_refused_or_spreads(factor, Vector(std::vector<T>(40, nan), device), op));
        A.update_values(Side::host)[uniform(random, 0, A.nnz() - 1)] = nan;
        EXPECT_TRUE(is_refused_or_spreads(factor, ones, op));
        overwrite(A, model);
      }
      expect_inverts(factor, model, random, device);
    }
  }
}

/// |x - y| / |y|
template <Scalar T>
double gap(Vector<T> x, const Vector<T>& y) {
  axpy(-1, y, x);
  return norm(x) / norm(y);
}

/// Solves for a known x, where `inverse` inverts the product of the matrices.
template <class Inverse, Scalar T>
void expect_inverts_product(const Inverse& inverse, std::vector<const Matrix<T>*> matrices) {
  const Device& device = matrices[0]->device();
  const Vector<T> wanted = random_vector<T>({matrices[0]->rows(), 1}, device);
  for (const Op op : {Op::adjoint, Op::plain}) {
    Vector<T> b = random_vector<T>(wanted.shape(), device);
    Vector<T> x(wanted.shape(), device);
    for (const Matrix<T>* A : matrices) {
      multiply({*A, op}, b, x);
      std::swap(b, x);
    }
    std::ranges::reverse(matrices);
    set_threads(1);
    inverse.solve(b, x, op);
    const std::vector<T> serial = x.to_host();
    for (const int threads : {3, 2}) {
      set_threads(threads);
      fill(x, not_a_number<T>);
      inverse.solve(b, x, op);
      EXPECT_EQ(std::memcmp(x.to_host().data(), serial.data(), serial.size() * sizeof(T)), 0)
          << threads << " threads";
    }
    EXPECT_LE(gap(std::move(x), wanted), rounding<T>);
  }
}

/// A copy with zeros on the other side.
template <Scalar T>
Matrix<T> keep(Triangle triangle, const Matrix<T>& A) {
  Matrix<T> part = copy(A);
  part.set_layout(Layout::csr);
  const auto offsets = A.offsets(Side::host);
  const auto columns = A.columns(Side::host);
  const auto values = part.update_values(Side::host);
  for (Index row = 0, rows = A.rows(); row < rows; ++row) {
    const Index* begin = columns.data() + offsets[row];
    const Index* end = columns.data() + offsets[row + 1];
    const Offset diagonal = std::lower_bound(begin, end, row) - columns.data();
    if (triangle == Triangle::lower) {
      std::fill(values.data() + diagonal + 1, values.data() + offsets[row + 1], T(0));
    } else {
      std::fill(values.data() + offsets[row], values.data() + diagonal, T(0));
    }
  }
  return part;
}

template <Scalar T>
void expect_triangles_solve(const Matrix<T>& A) {
  for (const Triangle triangle : all_triangles) {
    const Matrix<T> part = keep(triangle, A);
    for (const SolveLayout layout : all_solve_layouts) {
      expect_inverts_product(
          Triangular(A, triangle, DiagonalKind::stored, {}, layout), std::vector{&part});
    }
  }
}

template <Scalar T>
void expect_factor_solves(const Factor<T>& factor) {
  Matrix<T> L = factor.lower();
  const Matrix<T> U = factor.upper();
  scale_columns(L, factor.diagonal());
  expect_inverts_product(factor, std::vector<const Matrix<T>*>{&L, &U});
}

/// 4 on the diagonal, and `coupling` both ways between each row and its partner.
template <Scalar T>
Matrix<T> coupled(
    Index n, const std::function<Index(Index)>& partner, double coupling, const Device& device) {
  Order rows(3 * n);
  Order columns(3 * n);
  std::vector<T> values(3 * n, static_cast<Real<T>>(coupling));
  for (Index i = 0; i < n; ++i) {
    const Index j = partner(i);
    rows[i] = columns[i] = i;
    values[i] = 4;
    rows[n + i] = columns[2 * n + i] = j == i ? -1 : i;
    columns[n + i] = rows[2 * n + i] = j;
  }
  return from_triplets<T>({n, n}, rows, columns, values, device, Base::zero, Negative::ignore);
}

SCALAR_TEST(LargeSolves, StencilsGiveTheSameBitsOnAnyThreadCount) {
  for (const char* spec : {"convection3d:46", "diffusion2d:300", "elasticity3d:14"}) {
    SCOPED_TRACE(spec);
    const Matrix<T> A = generate<T>(spec, device);
    expect_triangles_solve(A);
    expect_factor_solves(Factor(A, Factorization::ilu));
  }
}

SCALAR_TEST(LargeSolves, SoDoesAScatteredMatrix) {
  Random random(2);
  const Matrix<T> A = matrix_of<T>(tame<T>(random_pattern(random, 60'000, 3), random), device);
  expect_triangles_solve(A);
  expect_factor_solves(Factor(A, Factorization::ilu));
}

/// Levels of very different widths. A row needs one of the level before, and others at any
/// distance.
template <Scalar T>
Matrix<T> uneven_levels(Random& random, const Device& device) {
  Order rows;
  Order columns;
  std::vector<T> values;
  const auto put = [&](Offset row, Offset column, double value) {
    rows.push_back(static_cast<Index>(row));
    columns.push_back(static_cast<Index>(column));
    values.push_back(static_cast<Real<T>>(value));
  };
  Offset n = 0;
  for (Offset level = 0, before = 0; level < 600; ++level) {
    const Offset first = n;
    const Offset width = uniform(random, 1, level % 150 == 70 ? 4000 : 12);
    for (; n < first + width; ++n) {
      put(n, n, 4);
      const Offset needs = level == 0 ? 0 : uniform(random, 1, n % 97 == 0 ? 400 : 6);
      for (Offset k = 0; k < needs; ++k) {
        const Offset other =
            uniform(random, k == 0 ? before : std::max<Offset>(first - 2500, 0), first - 1);
        put(n, other, 1.0 / static_cast<double>(needs));
        put(other, n, 0x1p-12);
      }
    }
    before = first;
  }
  return from_triplets<T>({n, n}, rows, columns, values, device);
}

SCALAR_TEST(LargeSolves, SoDoLevelsOfAnyWidthThatReachBackAnyDistance) {
  Random random(3);
  for (int i = 0; i < 2; ++i) expect_triangles_solve(uneven_levels<T>(random, device));
}

DEVICE_TEST(LargeFactors, EqualTheSerialOnesOnAnyThreadCount) {
  for (const Factorization kind : {Factorization::ilu, Factorization::icc}) {
    const Matrix<T> A =
        generate<T>(kind == Factorization::ilu ? "convection3d:30" : "diffusion27:18", device);
    const Model model = model_of(A);
    for (const Ordering ordering : {Ordering::natural, Ordering::multicolor}) {
      set_threads(1);
      const Values serial = values_of(Factor(A, kind, {.ordering = ordering}).diagonal());
      set_threads(3);
      const Factor factor(A, kind, {.ordering = ordering});
      const Order order = factor.row_permutation();
      const Ldu ldu = ldu_of(factor);
      EXPECT_TRUE(ldu.diagonal == serial);
      expect_close(ldu, incomplete_lu(permuted(model, order, order), 0), rounding<T>);
    }
  }
  set_threads(2);
}

DEVICE_TEST(LargeSolves, AChainOfAMillionRowsEnds) {
  const Matrix<T> A = coupled<T>(shortened(1'000'000), [](Index i) { return i - 1; }, -1, device);
  const Matrix<T> lower = keep(Triangle::lower, A);
  expect_inverts_product(Triangular(A, Triangle::lower, DiagonalKind::stored, {}, SolveLayout::csr),
      std::vector{&lower});
  expect_inverts_product(Factor(A, Factorization::ilu), std::vector{&A});
}

SCALAR_TEST(LargeSolves, ADenseFirstOrLastRowAndColumnEnd) {
  const Index n = shortened(100'000);
  constexpr double coupling = 0x1p-8;
  constexpr double update = coupling * coupling / 4;
  const Matrix<T> first = coupled<T>(n, [](Index) { return 0; }, coupling, device);
  const Matrix<T> last = coupled<T>(n, [n](Index) { return n - 1; }, coupling, device);
  expect_triangles_solve(first);
  expect_triangles_solve(last);
  for (const Factorization kind : {Factorization::ilu, Factorization::icc}) {
    const Factor dropping(first, kind);
    EXPECT_NEAR(std::real(dropping.diagonal().to_host().back()), 4 - update, 4 * epsilon<T>);
    expect_factor_solves(dropping);
    const Factor exact(last, kind);
    EXPECT_NEAR(std::real(exact.diagonal().to_host().back()), 4 - (n - 1) * update, rounding<T>);
    expect_inverts_product(exact, std::vector{&last});
  }
}

}  // namespace
}  // namespace sparsa::test
