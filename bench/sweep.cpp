// Times the operations that have no peer, against a copy of the matrix's arrays.
//
//   sparsa-sweep DEVICE SCALAR MATRIX...
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "fail.hpp"
#include "problem/problem.hpp"
#include "sparsa/sparsa.hpp"
#include "timing.hpp"

namespace sparsa::bench {
namespace {

/// Up to here, factors that fill in take seconds at most.
constexpr Index most_rows_to_fill = 200'000;

template <Scalar T>
class Sweep {
 public:
  Sweep(std::string name, Matrix<T> A) : name_(std::move(name)), matrix_(std::move(A)) {
    const Offset items = matrix_.nnz() * (sizeof(T) + sizeof(Index)) / sizeof(T) + matrix_.rows();
    const Vector<T> from(Shape{items / 8 + 1, 8}, matrix_.device());
    Vector<T> to(from.shape(), matrix_.device());
    copy_seconds_ = time_repeated(matrix_.device(), [&] { copy(from, to); });
  }

  void run() {
    assembly();
    operations();
    if (matrix_.rows() == matrix_.cols()) return solves();
    solve("-ksp_max_it 20");
  }

 private:
  /// The first call on a matrix with no plans, and a second one.
  void time(std::string_view what, const std::function<void(Matrix<T>&)>& work) const {
    Matrix<T> A = copy(matrix_);
    const double first = time_once(A.device(), [&] { work(A); });
    const double again = first > 1 ? first : time_once(A.device(), [&] { work(A); });
    fmt::print("{:<20} {:<4} {:<44} {:>11.0f} {:>11.0f} {:>9.1f}\n", name_, scalar_name<T>, what,
        1e6 * first, 1e6 * again, again / copy_seconds_);
    std::fflush(stdout);
  }

  template <class Function>
  void time_result(std::string_view what, const Function& make) const {
    time(what, [&](const Matrix<T>& A) { static_cast<void>(make(A)); });
  }

  void assembly() const {
    const auto offsets = matrix_.offsets(Side::device);
    const auto columns = matrix_.columns(Side::device);
    const auto values = matrix_.read_values(Side::device);
    const Shape flipped{matrix_.cols(), matrix_.rows()};
    time_result("from_csr", [&](const auto& A) {
      return from_csr<T>(A.shape(), offsets, columns, values, A.device());
    });
    time_result("from_csc",
        [&](const auto& A) { return from_csc<T>(flipped, offsets, columns, values, A.device()); });
    time("set_values", [&](Matrix<T>& A) { A.set_values(values); });
    const std::vector<T> on_host(matrix_.nnz(), 1);
    time("set_values from the host", [&](Matrix<T>& A) { A.set_values(on_host); });
  }

  void operations() const {
    std::vector<Index> rows(matrix_.rows());
    std::vector<Index> cols(matrix_.cols());
    for (std::vector<Index>* order : {&rows, &cols}) {
      std::iota(order->begin(), order->end(), 0);
      std::ranges::shuffle(*order, std::mt19937(1));
    }
    const auto half = [](const std::vector<Index>& all) {
      return std::span(all).first(all.size() / 2);
    };
    Vector<T> left = random_vector<T>({matrix_.rows(), 1}, matrix_.device());
    Vector<T> right = random_vector<T>({matrix_.cols(), 1}, matrix_.device());
    time("multiply", [&](Matrix<T>& A) { multiply(A, right, left); });
    time("multiply, adjoint", [&](Matrix<T>& A) { multiply(adjoint(A), left, right); });
    time_result("copy", [](const auto& A) { return copy(A); });
    time_result("transpose", [](const auto& A) { return copy(transpose(A)); });
    time_result("diagonal", [](const auto& A) { return diagonal(A); });
    time_result("norm, one", [](const auto& A) { return norm(A, Norm::one); });
    time_result("norm, two", [](const auto& A) { return norm(A, Norm::two); });
    time_result("norm, infinity", [](const auto& A) { return norm(A, Norm::infinity); });
    time_result("is_hermitian", [](const auto& A) { return is_hermitian(A, 1e-6); });
    time_result("with_diagonal", [](const auto& A) { return with_diagonal(A); });
    time_result("permute", [&](const auto& A) { return permute(A, rows, cols); });
    time_result("submatrix", [&](const auto& A) { return submatrix(A, half(rows), half(cols)); });
    time_result("sum", [&](const auto& A) { return sum(1, A, 2, matrix_); });
    time_result("describe", [](const auto& A) { return describe(A); });
    time("scale", [](Matrix<T>& A) { scale(A, 2); });
    time("scale_rows", [&](Matrix<T>& A) { scale_rows(A, left); });
    time("scale_columns", [&](Matrix<T>& A) { scale_columns(A, right); });
    time("zero_rows", [&](Matrix<T>& A) { zero_rows(A, half(rows), 0); });
    if (matrix_.rows() != matrix_.cols()) return;
    time("shift", [](Matrix<T>& A) { shift(A, 1); });
    time("zero_rows_and_columns",
        [&](Matrix<T>& A) { zero_rows_and_columns(A, half(rows), 1, right, left); });
  }

  /// Set-up and solve, and then the solve alone.
  void solve(const std::string& options) const {
    const Vector<T> b = random_vector<T>({matrix_.rows(), 1}, matrix_.device());
    Vector<T> x = matrix_.right_vector();
    std::optional<Solver<T>> solver;
    time("solve " + options, [&](const Matrix<T>& A) {
      if (!solver) solver.emplace(A, Options::parse(options));
      static_cast<void>(solver->solve(b, x));
    });
  }

  void solves() const {
    for (const auto& [what, ordering] :
        {std::pair{"rcm", Ordering::rcm}, {"multicolor", Ordering::multicolor}})
      time_result(fmt::format("find_order, {}", what),
          [&, how = ordering](const auto& A) { return find_order(A, how); });
    for (const char* kind : {"jacobi", "sor", "ilu", "icc", "gamg"})
      solve(fmt::format("-ksp_type cg -ksp_max_it 5 -pc_type {}", kind));
    solve("");
    if (matrix_.rows() > most_rows_to_fill) return;
    solve("-ksp_max_it 5 -pc_type ilu -pc_factor_levels 1");
    solve("-pc_type cholesky");
  }

  std::string name_;
  Matrix<T> matrix_;
  double copy_seconds_ = 0;
};

void sweep(const Device& device, std::string_view scalar, const std::string& source) {
  const auto run_if_named = [&]<Scalar T>(T) {
    if (scalar == scalar_name<T>) Sweep<T>(source, Problem(source).matrix<T>(device)).run();
    return scalar == scalar_name<T>;
  };
  if (!run_if_named(float{}) && !run_if_named(double{}) && !run_if_named(std::complex<float>{}) &&
      !run_if_named(std::complex<double>{}))
    fail("the scalar is f32, f64, c64 or c128, not '{}'", scalar);
}

}  // namespace
}  // namespace sparsa::bench

int main(int argc, char** argv) {
  try {
    if (argc < 4) sparsa::bench::fail("usage: sparsa-sweep DEVICE SCALAR MATRIX...");
    const sparsa::Device device = sparsa::Device::parse(argv[1]);
    fmt::print("{:<20} {:<4} {:<44} {:>11} {:>11} {:>9}\n", "matrix", "type", "operation",
        "first us", "again us", "copies");
    for (const char* source : std::span(argv + 3, argv + argc))
      sparsa::bench::sweep(device, argv[2], source);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sparsa-sweep: %s\n", error.what());
    return 2;
  }
}
