// Products past 32-bit counts, which run only if SPARSA_TEST_LARGE is set.
#include "sparsa/product.hpp"

#include <algorithm>

#include "sparsa/assembly.hpp"
#include "sparsa/multiply.hpp"
#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

Matrix<float> ones(Offset rows, Offset cols, const Device& device) {
  std::vector<Offset> offsets(rows + 1);
  std::vector<Index> columns(rows * cols);
  for (Offset row = 0; row <= rows; ++row) offsets[row] = row * cols;
  for (Offset i = 0; i < rows * cols; ++i) columns[i] = static_cast<Index>(i % cols);
  return from_csr<float>({rows, cols}, offsets, columns, std::vector(columns.size(), 1.0F), device);
}

/// By a multiply, as the host would take a minute over the entries. Its sums are exact.
void expect_full_of(Matrix<float> C, Offset n, float value) {
  ASSERT_EQ(C.nnz(), n * n);
  std::vector<float> x(n);
  float sum = 0;
  for (Offset j = 0; j < n; ++j) sum += value * (x[j] = static_cast<float>(1 + j % 7));
  Vector<float> y = C.left_vector();
  C.set_layout(Layout::csr);
  multiply(C, Vector(x, C.device()), y);
  EXPECT_EQ(std::ranges::count(y.to_host(), sum), n);
}

DEVICE_TEST(Large, SquaresWithMoreThanFourBillionTermsInLittleMemory) {
  if (std::getenv("SPARSA_TEST_LARGE") == nullptr) GTEST_SKIP() << "SPARSA_TEST_LARGE is not set";
  for (const Offset n : {800, 1291, 1626}) {
    const Matrix<float> A = ones(n, n, device);
    Product square = product(A, A);
    EXPECT_LT(square.workspace_bytes(), 16 * n * n);
    expect_full_of(std::move(square).matrix(), n, static_cast<float>(n));
  }
}

DEVICE_TEST(Large, AProductOfMoreThanTwoBillionEntriesIsMadeOrRefusedWithItsSize) {
  if (std::getenv("SPARSA_TEST_LARGE") == nullptr) GTEST_SKIP() << "SPARSA_TEST_LARGE is not set";
  for (const Offset n : {46341, 65537}) {
    try {
      expect_full_of(product(ones(n, 1, device), ones(1, n, device)).matrix(), n, 1);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr(std::to_string(n * n) + " entries"));
    }
  }
}

}  // namespace
}  // namespace sparsa::test
