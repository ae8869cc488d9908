// Python chooses the scalar type at run time, so each bound object holds one of four.
#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <variant>

#include "gil.hpp"
#include "sparsa/error.hpp"
#include "sparsa/matrix.hpp"

namespace sparsa::python {

namespace nb = nanobind;

template <template <Scalar> class Of>
using Any = std::variant<Of<float>, Of<double>, Of<std::complex<float>>, Of<std::complex<double>>>;

/// In the order of `Any`.
enum class ScalarType : std::uint8_t { float32, float64, complex64, complex128 };

[[noreturn]] inline void fail(const std::string& message) {
  throw Error(Error::Kind::input, message);
}

/// Returns work(T{}).
template <class Work>
auto with_scalar(ScalarType type, const Work& work) {
  if (type == ScalarType::float32) return work(float{});
  if (type == ScalarType::float64) return work(double{});
  if (type == ScalarType::complex64) return work(std::complex<float>{});
  return work(std::complex<double>{});
}

/// A matrix, or its transpose or adjoint.
struct AnyMatrix {
  Any<Matrix> held;
  Op op = Op::plain;

  template <Scalar T>
  [[nodiscard]] MatrixView<T> view() const {
    return {std::get<Matrix<T>>(held), op};
  }

  /// Returns work(view).
  template <class Work>
  auto visit(const Work& work) const {
    return std::visit([&](const auto& A) { return work(MatrixView(A, op)); }, held);
  }
};

/// Another owner of the same matrix.
template <Scalar T>
Matrix<T> shared(const Matrix<T>& A) {
  return Matrix<T>(A.state());
}

/// The CPU for -1. All work on a GPU is on its default stream.
const Device& device_numbered(int ordinal);

/// Throws what a signal's handler raises, such as KeyboardInterrupt. It takes the GIL.
void check_signals();

void bind_matrices(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_solver(nb::module_& module);

}  // namespace sparsa::python
