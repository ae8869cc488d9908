// Factors and triangles, and what makes operators of them and of matrices.
#include "operators.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "array.hpp"
#include "sparsa/factor.hpp"
#include "sparsa/multiply.hpp"

namespace sparsa::python {
namespace {

using Words = std::vector<std::string>;

template <Scalar T>
struct SharedFactor {
  std::shared_ptr<const Factor<T>> factor;
  Shape shape;
  Device device;
};

struct AnyFactor {
  Any<SharedFactor> held;

  template <class Work>
  auto visit(const Work& work) const {
    return std::visit([&](const auto& shared) { return work(*shared.factor); }, held);
  }
};

/// For work that a GPU can repeat inside a solver's loop.
template <Scalar T>
AnyOperator capturable(Shape shape, const Device& device, typename LinearOperator<T>::Apply apply) {
  return {LinearOperator<T>{.shape = shape,
      .device = device,
      .apply = std::move(apply),
      .takes_blocks = true,
      .is_capturable = true}};
}

void apply(const AnyOperator& any, const Input& x, const Output& y) {
  std::visit(
      [&]<Scalar T>(const LinearOperator<T>& map) {
        const Vector<T> from = Block(x, map.device).by_columns().read<T>();
        Block(y, map.device).by_columns().write<T>([&](Vector<T>& to) { map.apply(from, to); });
      },
      any.held);
}

AnyOperator multiplying(const AnyMatrix& matrix) {
  return matrix.visit([]<Scalar T>(MatrixView<T> A) {
    return capturable<T>(A.shape(), A.matrix.device(),
        [owner = std::make_shared<Matrix<T>>(shared(A.matrix)), op = A.op](
            const Vector<T>& x, Vector<T>& y) { multiply<T>({*owner, op}, x, y); });
  });
}

/// `solver` points to a Factor or a Triangular.
template <Scalar T, class Pointer>
AnyOperator substituting(const Pointer& solver, Op op, Shape shape, const Device& device) {
  return capturable<T>(
      shape, device, [solver, op](const Vector<T>& b, Vector<T>& x) { solver->solve(b, x, op); });
}

/// The solves with the triangle, its transpose and its adjoint.
std::vector<AnyOperator> triangular(const AnyMatrix& matrix, bool is_lower, bool is_unit) {
  return matrix.visit([&]<Scalar T>(MatrixView<T> A) {
    const auto triangle = std::make_shared<const Triangular<T>>(A.matrix,
        is_lower ? Triangle::lower : Triangle::upper,
        is_unit ? DiagonalKind::unit : DiagonalKind::stored);
    std::vector<AnyOperator> solves;
    for (const Op op : {Op::plain, Op::transpose, Op::adjoint})
      solves.push_back(substituting<T>(triangle, op, A.shape(), A.matrix.device()));
    return solves;
  });
}

Factorization kind_of(Preconditioner type) {
  if (type == Preconditioner::ilu) return Factorization::ilu;
  if (type == Preconditioner::icc) return Factorization::icc;
  if (type == Preconditioner::lu) return Factorization::lu;
  if (type == Preconditioner::cholesky) return Factorization::cholesky;
  fail("a factor is ilu, icc, lu or cholesky, not " + std::string(name(type)));
}

AnyFactor factorize(const AnyMatrix& matrix, const Words& words) {
  const Options options = options_from(words);
  return matrix.visit([&]<Scalar T>(MatrixView<T> A) -> AnyFactor {
    return {SharedFactor<T>{
        std::make_shared<Factor<T>>(A.matrix, kind_of(options.preconditioner), options.factor),
        A.shape(), A.matrix.device()}};
  });
}

AnyOperator solving(const AnyFactor& any, Op op) {
  return std::visit(
      [&]<Scalar T>(
          const SharedFactor<T>& F) { return substituting<T>(F.factor, op, F.shape, F.device); },
      any.held);
}

void copy_pivots(const AnyFactor& any, const Output& out) {
  any.visit([&]<Scalar T>(const Factor<T>& F) {
    const Vector<T> pivots = F.diagonal();
    pivots.copy_to(Block(out, pivots.device()).items<T>());
  });
}

void copy_permutations(const AnyFactor& any, const Output& rows, const Output& columns) {
  const auto give = [](const std::vector<Index>& list, const Output& array) {
    const std::span<Index> out = Block(array, device_numbered(-1)).items<Index>();
    if (out.size() != list.size()) fail("an array does not have the size of the permutation");
    std::copy(list.begin(), list.end(), out.begin());
  };
  any.visit([&](const auto& F) {
    give(F.row_permutation(), rows);
    give(F.column_permutation(), columns);
  });
}

}  // namespace

Options options_from(Words words) {
  Options options = Options::take(words);
  if (!words.empty()) fail("'" + words.front() + "' is not a solver option");
  return options;
}

void bind_operators(nb::module_& module) {
  const WithoutGil without_gil;
  nb::class_<AnyOperator>(module, "Operator").def("apply", apply, without_gil);
  nb::class_<AnyFactor>(module, "Factor")
      .def("solving", solving)
      .def(
          "lower",
          [](const AnyFactor& any) {
            return any.visit([](auto& F) { return AnyMatrix{F.lower()}; });
          },
          without_gil)
      .def(
          "upper",
          [](const AnyFactor& any) {
            return any.visit([](auto& F) { return AnyMatrix{F.upper()}; });
          },
          without_gil)
      .def(
          "shift",
          [](const AnyFactor& any) { return any.visit([](auto& F) { return F.shift(); }); },
          without_gil)
      .def("copy_pivots", copy_pivots, without_gil)
      .def("copy_permutations", copy_permutations, without_gil);

  module.def("multiplying", multiplying);
  module.def("triangular", triangular, without_gil);
  module.def("factorize", factorize, without_gil);
}

}  // namespace sparsa::python
