// Making, changing, multiplying and exporting matrices.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "array.hpp"
#include "sparsa/io.hpp"
#include "sparsa/matrix_ops.hpp"
#include "sparsa/multiply.hpp"
#include "sparsa/product.hpp"

namespace sparsa::python {
namespace {

using Size = std::pair<Offset, Offset>;
using Factors = std::vector<const AnyMatrix*>;
using Coefficient = std::complex<double>;

struct AnyProduct {
  Any<Product> held;
};

/// For "coo", `major` holds the rows.
AnyMatrix assemble(const std::string& format, Size size, const Input& major, const Input& minor,
    const Input& values, ScalarType type, int ordinal) {
  const Device& device = device_numbered(ordinal);
  const Shape shape{size.first, size.second};
  const Indices first = Block(major, device).indices();
  const Indices second = Block(minor, device).indices();
  return with_scalar(type, [&]<Scalar T>(T) -> AnyMatrix {
    const auto items = Block(values, device).items<const T>();
    if (format == "csr") return {from_csr<T>(shape, first, second, items, device)};
    if (format == "csc") return {from_csc<T>(shape, first, second, items, device)};
    return {from_triplets<T>(shape, first, second, items, device)};
  });
}

/// The pattern of a plain matrix, with values of any type in CSR order.
AnyMatrix with_values(const AnyMatrix& matrix, const Input& values, ScalarType type) {
  return matrix.visit([&](auto view) {
    const auto& A = view.matrix;
    const auto offsets = A.offsets(Side::device);
    const auto columns = A.columns(Side::device);
    return with_scalar(type, [&]<Scalar T>(T) -> AnyMatrix {
      return {from_csr<T>(
          A.shape(), offsets, columns, Block(values, A.device()).items<const T>(), A.device())};
    });
  });
}

std::string path_from(const nb::bytes& path) { return {path.c_str(), path.size()}; }

AnyMatrix load(const nb::bytes& name, std::optional<ScalarType> given, int ordinal) {
  const std::string path = path_from(name);
  const ReleasedGil without_gil;
  Source source(
      path, {.assume_double = !given, .progress = [](Offset, Offset) { check_signals(); }});
  const Outline& outline = source.outline();
  const auto own = static_cast<ScalarType>(
      (outline.field == Field::complex ? 2 : 0) + (outline.single_precision ? 0 : 1));
  return with_scalar(given.value_or(own), [&]<Scalar T>(T) -> AnyMatrix {
    return {load_matrix<T>(std::move(source), device_numbered(ordinal))};
  });
}

void save(const AnyMatrix& matrix, const nb::bytes& name) {
  const std::string path = path_from(name);
  const ReleasedGil without_gil;
  matrix.visit([&](auto A) { write_matrix(path, A.matrix); });
}

template <class Item>
void copy_out(const Access<const Item>& from, const Output& array, const Device& device) {
  from.copy_to(Block(array, device).items<Item>());
}

void copy_values(const AnyMatrix& matrix, const Output& values) {
  matrix.visit(
      [&](auto A) { copy_out(A.matrix.read_values(Side::device), values, A.matrix.device()); });
}

void copy_csr(
    const AnyMatrix& matrix, const Output& offsets, const Output& columns, const Output& values) {
  matrix.visit([&](auto view) {
    const auto& A = view.matrix;
    copy_out(A.offsets(Side::device), offsets, A.device());
    copy_out(A.columns(Side::device), columns, A.device());
  });
  copy_values(matrix, values);
}

void copy_diagonal(const AnyMatrix& matrix, const Output& out) {
  matrix.visit([&]<Scalar T>(MatrixView<T> A) {
    Vector<T> entries = diagonal(A.matrix);
    if (A.op == Op::adjoint) conjugate(entries);
    entries.copy_to(Block(out, A.matrix.device()).items<T>());
  });
}

void put_values(AnyMatrix& matrix, const Input& values, bool adds) {
  std::visit(
      [&]<Scalar T>(Matrix<T>& A) {
        const auto items = Block(values, A.device()).items<const T>();
        adds ? A.add_values(items) : A.set_values(items);
      },
      matrix.held);
}

void put_matrix(AnyMatrix& matrix, const AnyMatrix& other, bool adds) {
  std::visit(
      [&]<Scalar T>(Matrix<T>& A) {
        const Matrix<T>& B = other.view<T>().matrix;
        adds ? A.add_values(B) : A.set_values(B);
      },
      matrix.held);
}

void multiply_arrays(const AnyMatrix& matrix, const Input& input, const Output& output) {
  matrix.visit([&]<Scalar T>(MatrixView<T> A) {
    const Block x(input, A.matrix.device());
    const Block y(output, A.matrix.device());
    const Vector<T> from = x.read<T>();
    y.write<T>([&](Vector<T>& to) {
      multiply<T>(A, {from, x.shape, x.order}, DenseOutput<T>(to, y.shape, y.order));
    });
  });
}

template <Scalar T>
T narrowed(Coefficient alpha) {
  if constexpr (is_complex<T>) return static_cast<T>(alpha);
  return static_cast<Real<T>>(alpha.real());
}

AnyMatrix scaled(const AnyMatrix& matrix, Coefficient alpha) {
  return matrix.visit([&]<Scalar T>(MatrixView<T> A) -> AnyMatrix {
    Matrix<T> result = copy(A);
    scale(result, narrowed<T>(alpha));
    return {std::move(result)};
  });
}

/// A + beta B
AnyMatrix added(const AnyMatrix& matrix, Coefficient beta, const AnyMatrix& B) {
  return matrix.visit([&]<Scalar T>(MatrixView<T> A) -> AnyMatrix {
    return {Sum<T>(1, A, narrowed<T>(beta), B.view<T>()).matrix()};
  });
}

AnyProduct plan_product(const Factors& factors, std::optional<std::size_t> budget) {
  return factors.at(0)->visit([&]<Scalar T>(MatrixView<T> A) -> AnyProduct {
    const MatrixView<T> B = factors.at(1)->view<T>();
    if (factors.size() == 2) return {product(A, B, {budget})};
    return {product(A, B, factors[2]->view<T>(), {budget})};
  });
}

AnyMatrix result_of(const AnyProduct& product) {
  return std::visit([](const auto& C) -> AnyMatrix { return {shared(C.matrix())}; }, product.held);
}

}  // namespace

void bind_matrices(nb::module_& module) {
  const WithoutGil without_gil;
  nb::class_<AnyMatrix>(module, "Matrix")
      .def_ro("op", &AnyMatrix::op)
      .def(
          "scalar_type", [](const AnyMatrix& A) { return static_cast<ScalarType>(A.held.index()); })
      .def("shape",
          [](const AnyMatrix& matrix) {
            const Shape shape = matrix.visit([](auto A) { return A.shape(); });
            return Size(shape.rows, shape.cols);
          })
      .def("nnz",
          [](const AnyMatrix& matrix) {
            return matrix.visit([](auto A) { return A.matrix.nnz(); });
          })
      .def("ordinal",
          [](const AnyMatrix& matrix) {
            return matrix.visit([](auto A) { return A.matrix.device().ordinal(); });
          })
      .def("view",
          [](const AnyMatrix& matrix, Op op) {
            return matrix.visit([&](auto A) { return AnyMatrix{shared(A.matrix), op}; });
          })
      .def(
          "copy",
          [](const AnyMatrix& matrix) {
            return matrix.visit([](auto A) { return AnyMatrix{copy(A)}; });
          },
          without_gil)
      .def(
          "copy_to",
          [](const AnyMatrix& matrix, int ordinal) {
            return matrix.visit(
                [&](auto A) { return AnyMatrix{copy(A.matrix, device_numbered(ordinal)), A.op}; });
          },
          without_gil)
      .def(
          "frobenius_norm",
          [](const AnyMatrix& matrix) {
            return matrix.visit([](auto A) -> double { return norm(A.matrix); });
          },
          without_gil)
      .def(
          "is_hermitian",
          [](const AnyMatrix& matrix, double tolerance) {
            return matrix.visit([&](auto A) { return is_hermitian(A.matrix, tolerance); });
          },
          without_gil)
      .def("copy_csr", copy_csr, without_gil)
      .def("copy_values", copy_values, without_gil)
      .def("with_values", with_values, without_gil)
      .def("copy_diagonal", copy_diagonal, without_gil)
      .def("put_values", put_values, without_gil)
      .def("put_matrix", put_matrix, without_gil)
      .def("multiply", multiply_arrays, without_gil)
      .def("scaled", scaled, without_gil)
      .def("added", added, without_gil)
      .def("save", save);
  nb::class_<AnyProduct>(module, "Product").def("matrix", result_of, without_gil);

  module.def("assemble", assemble, without_gil);
  module.def("load", load, nb::arg(), nb::arg().none(), nb::arg());
  module.def("product", plan_product, nb::arg(), nb::arg().none(), without_gil);
}

}  // namespace sparsa::python
