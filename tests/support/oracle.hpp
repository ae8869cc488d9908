// A plain, serial model of a sparse matrix in double-precision complex numbers, to check against.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include "sparsa/matrix.hpp"

namespace sparsa::test {

using Value = std::complex<double>;
using Values = std::vector<Value>;
using Random = std::mt19937_64;

inline constexpr std::array all_ops{Op::plain, Op::transpose, Op::adjoint};

struct Model {
  Shape shape;
  std::map<std::pair<Offset, Offset>, Value> entries{};

  /// From dense rows, leaving out the zeros.
  static Model dense(const std::vector<Values>& rows);

  /// tridiag(-1, 2, -1)
  static Model laplacian(Offset n);

  [[nodiscard]] Model under(Op op) const;

  /// The product with each column of x.
  [[nodiscard]] Values times(const Values& x) const;

  bool operator==(const Model&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Model& model);

Offset uniform(Random& random, Offset low, Offset high);

/// Small whole numbers, whose sums and products are exact in every scalar type and in any order.
template <Scalar T>
Values random_values(Random& random, Offset count);

/// Up to 60 rows and columns, possibly none, of any density.
template <Scalar T>
Model random_model(Random& random);

template <Scalar T>
std::vector<T> as(const Values& values);

template <Scalar T>
Vector<T> vector_of(const Values& values, const Device& device, Offset columns = 1);

template <Scalar T>
Values values_of(const Vector<T>& x);

/// Goes through no assembly routine.
template <Scalar T>
Matrix<T> matrix_of(const Model& model, const Device& device);

/// The model has the pattern of A.
template <Scalar T>
void overwrite(Matrix<T>& A, const Model& model);

/// Also fails the test unless each row's columns ascend.
template <Scalar T>
Model model_of(const Matrix<T>& A);

/// |a - b| / |b| in the 2-norm.
double relative_error(const Values& a, const Values& b);

/// Checks a property for 30 seeds, or SPARSA_TEST_SEEDS, and names the first that fails.
/// `--gtest_random_seed` picks others.
void for_seeds(const std::function<void(Random&)>& property);

/// The size or repeats of a long test, which fewer seeds cut in proportion.
int shortened(int count);

}  // namespace sparsa::test
