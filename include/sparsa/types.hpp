// The scalar and index types of the whole library.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string_view>

namespace sparsa {

/// A row or column number. One process holds at most 2^31 - 1 of either.
using Index = std::int32_t;

/// A position in an array, or a count of entries.
using Offset = std::int64_t;

template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> ||
                 std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

namespace detail {
/// A class, since GCC and Clang would give a decltype different names in the library's symbols.
template <class T>
struct RealOf {
  using Type = decltype(std::real(T{}));
};
}  // namespace detail

template <Scalar T>
using Real = typename detail::RealOf<T>::Type;

template <Scalar T>
inline constexpr bool is_complex = !std::same_as<T, Real<T>>;

/// "f32", "f64", "c64" or "c128".
template <Scalar T>
inline constexpr std::string_view scalar_name =
    is_complex<T> ? (sizeof(T) == 8 ? "c64" : "c128") : (sizeof(T) == 4 ? "f32" : "f64");

/// Wide enough for any size that a caller may hold, so that too large a one is refused, not cut.
struct Shape {
  Offset rows = 0;
  Offset cols = 0;

  bool operator==(const Shape&) const = default;
};

/// A, its transpose, or its conjugate transpose.
enum class Op : std::uint8_t { plain, transpose, adjoint };

[[nodiscard]] constexpr Shape under(Op op, Shape shape) {
  return op == Op::plain ? shape : Shape{shape.cols, shape.rows};
}

/// For a matrix, `two` is the Frobenius norm.
enum class Norm : std::uint8_t { one, two, infinity };

}  // namespace sparsa
