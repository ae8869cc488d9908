// What reductions add up. Any trivially copyable type will do whose `{}` is the identity of its
// `+`.
#pragma once

#include <limits>

#include "backend/number.hpp"

namespace sparsa::detail {

/// The largest of non-negative numbers, or NaN if any is.
template <class Value>
struct Largest {
  Value value = 0;

  SPARSA_SHARED friend Largest operator+(Largest a, Largest b) {
    if constexpr (std::floating_point<Value>) {
      if (is_nan(a.value)) return a;
    }
    return a.value > b.value ? a : b;
  }
};

SPARSA_SHARED double larger(double a, double b) {
  return (Largest<double>{a} + Largest<double>{b}).value;
}

/// The first position at which something holds.
struct First {
  static constexpr Offset none = std::numeric_limits<Offset>::max();
  Offset position = none;

  SPARSA_SHARED static First where(bool holds, Offset i) { return holds ? First{i} : First{}; }
  [[nodiscard]] SPARSA_SHARED bool found() const { return position != none; }

  SPARSA_SHARED friend First operator+(First a, First b) { return a.position < b.position ? a : b; }
};

/// A 2-norm in one pass that neither overflows nor underflows: very small and very large terms are
/// scaled and summed apart (J. L. Blue, ACM TOMS 4(1), 1978).
struct Squares {
  static constexpr bool adds_as_doubles = true;
  static constexpr double shift = 0x1p600;
  double small = 0;
  double medium = 0;
  double large = 0;

  SPARSA_SHARED static Squares of(double a) {
    const bool is_small = std::fabs(a) < 0x1p-450;
    const bool is_large = std::fabs(a) > 0x1p450;
    const double scaled = a * (is_small ? shift : (is_large ? 1 / shift : 1));
    const double square = scaled * scaled;
    return {is_small ? square : 0, is_small || is_large ? 0 : square, is_large ? square : 0};
  }

  template <class R>
  SPARSA_SHARED static Squares of(Complex<R> a) {
    return of(a.re) + of(a.im);
  }

  [[nodiscard]] SPARSA_SHARED double root() const {
    if (is_nan(medium)) return medium;
    return std::hypot(
        std::hypot(std::sqrt(small) / shift, std::sqrt(medium)), std::sqrt(large) * shift);
  }

  SPARSA_SHARED friend Squares operator+(Squares a, Squares b) {
    return {a.small + b.small, a.medium + b.medium, a.large + b.large};
  }
};

/// A sum that is nothing but doubles added one by one, which the CPU does in vector registers.
template <class Sum>
concept AddsAsDoubles = std::same_as<Sum, double> || std::same_as<Sum, Complex<double>> ||
                        requires { requires Sum::adds_as_doubles; };

/// Several numbers, or sums in one pass.
template <class Value, int Count>
struct Several {
  static constexpr bool adds_as_doubles = true;
  Value of[Count]{};

  SPARSA_SHARED Value operator[](int k) const { return of[k]; }

  SPARSA_SHARED friend Several operator+(Several a, const Several& b) {
    for (int k = 0; k < Count; ++k) a.of[k] += b.of[k];
    return a;
  }
};

struct LargestTwo {
  Largest<double> first;
  Largest<double> second;

  SPARSA_SHARED friend LargestTwo operator+(LargestTwo a, LargestTwo b) {
    return {a.first + b.first, a.second + b.second};
  }
};

}  // namespace sparsa::detail
