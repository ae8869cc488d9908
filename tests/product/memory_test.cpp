// Budgets, refusals and repeatability, on matrices too large for the oracle.
#include <omp.h>

#include <cstring>
#include <new>
#include <numeric>

#include "matrix/state.hpp"
#include "product/models.hpp"
#include "product/pair_plan.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/matrix_ops.hpp"
#include "sparsa/multiply.hpp"
#include "sparsa/product.hpp"
#include "support/fixture.hpp"

namespace {
std::size_t cpu_peak = 0;
}

/// The form that the CPU back end allocates with.
void* operator new(
    std::size_t bytes, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
  cpu_peak = std::max(cpu_peak, sparsa::Device::cpu().memory_use().bytes + bytes);
  try {
    return operator new(bytes, alignment);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

namespace sparsa::test {
namespace {

/// What is allowed beyond a budget, for the smallest table.
constexpr std::size_t slack = 4096;

template <Scalar T>
std::size_t bytes_of(const Matrix<T>& A) {
  return (A.rows() + 1) * sizeof(Offset) + A.nnz() * (sizeof(T) + sizeof(Index));
}

template <Scalar T>
bool same_bits(const Matrix<T>& A, const Matrix<T>& B) {
  return std::ranges::equal(A.offsets(Side::host), B.offsets(Side::host)) &&
         std::ranges::equal(A.columns(Side::host), B.columns(Side::host)) &&
         std::memcmp(A.read_values(Side::host).data(), B.read_values(Side::host).data(),
             A.nnz() * sizeof(T)) == 0;
}

/// How far C x is from A^power x.
template <Scalar T>
double power_error(const Matrix<T>& C, const Matrix<T>& A, int power) {
  Vector<T> x = random_vector<T>({A.cols(), 1}, A.device());
  Vector<T> y = A.left_vector();
  multiply(copy(C), x, y);
  const Values got = values_of(y);
  for (int i = 0; i < power; ++i) {
    multiply(A, x, y);
    std::swap(x, y);
  }
  return relative_error(got, values_of(x));
}

TEST(Product, TheCpusMapsAndTablesRoundAlikeInEveryType) {
  const auto check = []<Scalar T>(T) {
    for (const char* spec : {"diffusion2d:40", "diffusion27:20"}) {
      Matrix<T> A = generate<T>(spec, Device::cpu());
      A.set_values(random_vector<T>({A.nnz(), 1}, Device::cpu()).read(Side::host));
      EXPECT_TRUE(same_bits(product(A, A).matrix(), product(A, A, {.budget = 0}).matrix()))
          << spec << " " << scalar_name<T>;
    }
  };
  std::apply([&](auto... zero) { (check(zero), ...); },
      std::tuple<float, double, std::complex<float>, std::complex<double>>());
}

DEVICE_TEST(Product, StaysWithinEachBudgetWithTheSameBitsForAnyThreadCount) {
  const int threads = omp_get_max_threads();
  for (const auto& [spec, power] : {std::pair{"diffusion2d:40", 2}, {"diffusion2d:40", 3},
           {"elasticity3d:5", 2}, {"rmat:9", 2}, {"rmat:7", 3}}) {
    const Matrix<T> A = generate<T>(spec, device);
    const auto make = [&, n = power](const ProductOptions& options) {
      return n == 2 ? product(A, A, options) : product(A, A, A, options);
    };
    const Matrix<T> expected = make({}).matrix();
    EXPECT_LT(power_error(expected, A, power), 100 * epsilon<T>) << spec;
    int team = 0;
    for (const std::size_t budget : {std::size_t{1} << 40, 250'000UL, 40'000UL, 500UL}) {
      if (power == 3 && budget < slack) continue;
      SCOPED_TRACE(testing::Message() << spec << " to the power " << power << " in " << budget);
      set_threads(++team);
      const std::size_t allowed = std::min(budget + slack, bytes_of(A) + bytes_of(expected));
      const std::size_t before = cpu_peak = device.memory_use().bytes;
      Product C = make({.budget = budget});
      const MemoryUse held = device.memory_use();
      EXPECT_EQ(held.bytes - before, bytes_of(expected) + C.workspace_bytes());
      EXPECT_LE(C.workspace_bytes(), allowed);
      EXPECT_TRUE(device.is_cuda() || cpu_peak - before <= bytes_of(expected) + allowed);
      set_threads(5 - team);
      C.refresh();
      EXPECT_EQ(device.memory_use().allocations, held.allocations);
      EXPECT_TRUE(same_bits(C.matrix(), expected));
    }
  }
  set_threads(threads);
}

DEVICE_TEST(Product, ABudgetTooSmallForThreeFactorsIsRefusedWithOneThatWorks) {
  const Matrix<T> A = generate<T>("diffusion2d:30", device);
  try {
    static_cast<void>(product(A, A, A, {.budget = 100}));
    FAIL() << "not refused";
  } catch (const Error& error) {
    const std::string message = error.what();
    EXPECT_THAT(message, testing::HasSubstr("100 bytes is too small"));
    const std::size_t enough = std::stoul(message.substr(message.find(": ") + 2));
    EXPECT_LT(power_error(product(A, A, A, {.budget = enough}).matrix(), A, 3), 100 * epsilon<T>);
  }
}

/// `length` ones in each row, in consecutive columns from first(row).
Matrix<double> strips(
    Shape shape, Index length, const std::function<Index(Index)>& first, const Device& device) {
  std::vector<Offset> offsets(shape.rows + 1);
  std::vector<Index> columns(shape.rows * length);
  for (Index row = 0; row < shape.rows; ++row) {
    offsets[row + 1] = offsets[row] + length;
    std::iota(columns.data() + offsets[row], columns.data() + offsets[row + 1], first(row));
  }
  return from_csr<double>(shape, offsets, columns, std::vector(columns.size(), 1.0), device);
}

DEVICE_TEST(Product, AResultTooLargeIsRefusedWithItsSizeAndTheDeviceStillWorks) {
  constexpr Index n = 9 << 16;  // Its square is a multiple of 2^32.
  const auto start = [](Index) { return 0; };
  const Matrix<T> column = strips({n, 1}, 1, start, device);
  const Matrix<T> row = strips({1, n}, n, start, device);
  const Matrix<T> one = strips({1, 1}, 1, start, device);
  const std::size_t before = cpu_peak = device.memory_use().bytes;
  EXPECT_THAT([&] { static_cast<void>(product(column, row)); },
      Refuses("589824 x 589824", "347892350976 entries", "4.17 TB"));
  EXPECT_THAT([&] { static_cast<void>(product(column, one, row)); }, Refuses("at least"));
  EXPECT_EQ(device.memory_use().bytes, before);
  EXPECT_TRUE(device.is_cuda() || cpu_peak - before < 3 * (bytes_of(column) + bytes_of(row)));
  EXPECT_EQ(model_of(product(row, column).matrix()), Model::dense({{n}}));
}

DEVICE_TEST(Product, CountingStopsSoonAfterTheResultOutgrowsTheRoom) {
  // No row of B is long, so only counting shows that there are 4096 x 64 entries.
  const Matrix<T> A = strips({4096, 64}, 8, [](Index row) { return row * 13 % 56; }, device);
  const Matrix<T> B = strips({64, 512}, 8, [](Index row) { return 8 * row; }, device);
  const auto plan = [&](Offset entries) {
    detail::Budget budget(detail::free_bytes(device) / entries);  // Values that large.
    return detail::PairPlan::of_result(*A.state()->pattern, *B.state()->pattern, budget);
  };
  // It counts 16 rows, then 32, 64 and so on, and stops at 1008.
  EXPECT_THAT([&] { plan(40'000); }, Refuses("at least 64512 entries"));
}

DEVICE_TEST(Product, ALongSumInSinglePrecisionHasTheSameBitsOnEveryRun) {
  constexpr Index n = 300'000;
  std::vector<float> cycle(n);
  for (Index i = 0; i < n; ++i) cycle[i] = std::array{1e8F, 1.0F, -1e8F}[i % 3];
  std::vector<Offset> offsets(n + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  const std::vector<Index> zeros(n);
  const auto A = from_csr<float>({n, 1}, offsets, zeros, cycle, device);
  const auto B = from_csr<float>({n, 1}, offsets, zeros, std::vector(n, 1.0F), device);
  Product C = product(transpose(A), B);
  const Matrix<float> first = copy(C.matrix());
  for (int run = 0; run < (device.is_cuda() ? 200 : 2); ++run) {
    C.refresh();
    ASSERT_TRUE(same_bits(C.matrix(), first));
  }
}

}  // namespace
}  // namespace sparsa::test
