// Scalar arithmetic inside kernels, spelt the same for real and complex numbers.
#pragma once

#include <cmath>
#include <complex>
#include <concepts>

#include "backend/portable.hpp"

namespace sparsa::detail {

/// Laid out like std::complex, which device code cannot use and whose product does not vectorise.
template <std::floating_point R>
struct alignas(2 * sizeof(R)) Complex {
  R re;
  R im;

  Complex() = default;
  SPARSA_SHARED constexpr Complex(R real, R imaginary = 0)  // NOLINT(*-explicit-*): as std::complex
      : re(real), im(imaginary) {}

  SPARSA_SHARED friend Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  SPARSA_SHARED friend Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  SPARSA_SHARED friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  SPARSA_SHARED friend Complex operator*(R a, Complex b) { return {a * b.re, a * b.im}; }
  SPARSA_SHARED friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }

  /// Scales b first, so that |b|^2 stays in range.
  SPARSA_SHARED friend Complex operator/(Complex a, Complex b) {
    const R size = std::fabs(b.re) + std::fabs(b.im);
    const Complex unit{b.re / size, b.im / size};
    const R divisor = unit.re * b.re + unit.im * b.im;
    const Complex product = a * Complex{unit.re, -unit.im};
    return {product.re / divisor, product.im / divisor};
  }

  SPARSA_SHARED friend bool operator==(Complex a, Complex b) {
    return a.re == b.re && a.im == b.im;
  }
  SPARSA_SHARED Complex& operator+=(Complex b) { return *this = *this + b; }
  SPARSA_SHARED Complex& operator-=(Complex b) { return *this = *this - b; }
  SPARSA_SHARED Complex& operator*=(Complex b) { return *this = *this * b; }
};

/// What kernels compute with in place of T.
template <Scalar T>
using Number = std::conditional_t<is_complex<T>, Complex<Real<T>>, T>;

/// The same in double precision, in which all sums over a vector are kept.
template <Scalar T>
using Wide = std::conditional_t<is_complex<T>, Complex<double>, double>;

template <std::floating_point R>
SPARSA_SHARED R real(R a) {
  return a;
}
template <class R>
SPARSA_SHARED R real(Complex<R> a) {
  return a.re;
}

template <std::floating_point R>
SPARSA_SHARED R conj(R a) {
  return a;
}
template <class R>
SPARSA_SHARED Complex<R> conj(Complex<R> a) {
  return {a.re, -a.im};
}

template <std::floating_point R>
SPARSA_SHARED double widen(R a) {
  return a;
}
template <class R>
SPARSA_SHARED Complex<double> widen(Complex<R> a) {
  return {a.re, a.im};
}

template <Scalar T>
SPARSA_SHARED Number<T> narrow(Wide<T> a) {
  if constexpr (is_complex<T>) {
    return {static_cast<Real<T>>(a.re), static_cast<Real<T>>(a.im)};
  } else {
    return static_cast<T>(a);
  }
}

/// |a|^2
template <class N>
SPARSA_SHARED double squared(N a) {
  return real(conj(widen(a)) * widen(a));
}

template <std::floating_point R>
SPARSA_SHARED bool is_nan(R a) {
  return a != a;  // NOLINT(misc-redundant-expression)
}
template <class R>
SPARSA_SHARED bool is_nan(Complex<R> a) {
  return is_nan(a.re) || is_nan(a.im);
}

template <class N>
SPARSA_SHARED bool is_finite(N a) {
  return !is_nan(a - a);  // NOLINT(misc-redundant-expression)
}

/// |a|, NaN if either part is.
template <std::floating_point R>
SPARSA_SHARED double magnitude(R a) {
  return std::fabs(widen(a));
}
template <class R>
SPARSA_SHARED double magnitude(Complex<R> a) {
  // `hypot` is several times slower, and needed only where the square leaves the range.
  if (const double square = squared(a); square > 1e-290 && square < 1e290) return std::sqrt(square);
  return is_nan(a) ? widen(a.re) + widen(a.im) : std::hypot(widen(a.re), widen(a.im));
}

/// conj(a) b: one term of a dot product.
template <class N>
SPARSA_SHARED auto dot_term(N a, N b) {
  return conj(widen(a)) * widen(b);
}

template <Scalar T>
Number<T> number(T value) {
  if constexpr (is_complex<T>) {
    return {value.real(), value.imag()};
  } else {
    return value;
  }
}

/// Back to the caller's type.
template <Scalar T>
T scalar(Number<T> value) {
  if constexpr (is_complex<T>) {
    return {value.re, value.im};
  } else {
    return value;
  }
}

/// The items of an access, span or buffer of scalars, as a pointer for kernels.
template <class Range>
auto* numbers(Range& range) {
  using Item = std::remove_pointer_t<decltype(range.data())>;
  using N = Number<std::remove_const_t<Item>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<Item>, const N, N>*>(range.data());
}

}  // namespace sparsa::detail
