// What lets one function compile for both back ends.
#pragma once

#include <cstddef>
#include <type_traits>

#include "sparsa/types.hpp"

#ifdef __CUDACC__
#define SPARSA_SHARED __host__ __device__ __forceinline__
#else
/// Marks a function that kernels call.
#define SPARSA_SHARED [[gnu::always_inline]] inline
#endif

/// Instantiates a function template for the four scalar types.
#define SPARSA_INSTANTIATE(function)                                              \
  template decltype(function<float>) function<float>;                             \
  template decltype(function<double>) function<double>;                           \
  template decltype(function<std::complex<float>>) function<std::complex<float>>; \
  template decltype(function<std::complex<double>>) function<std::complex<double>>

/// For overloaded functions, which the above cannot name.
#define SPARSA_FOR_EACH_SCALAR(macro) \
  macro(float);                       \
  macro(double);                      \
  macro(std::complex<float>);         \
  macro(std::complex<double>)

/// Instantiates a class template for the four scalar types.
#define SPARSA_INSTANTIATE_CLASS(name)      \
  template class name<float>;               \
  template class name<double>;              \
  template class name<std::complex<float>>; \
  template class name<std::complex<double>>

namespace sparsa::detail {

SPARSA_SHARED Offset ceil_div(Offset count, Offset by) { return (count + by - 1) / by; }

/// The first position in [low, high) whose item is not below `value`, or `high`.
template <class Item, class Value>
SPARSA_SHARED Offset lower_bound(const Item* items, Offset low, Offset high, Value value) {
  if (low >= high) return low;
  // The steps depend on the length alone, so a CPU has few branches to guess.
  for (Offset left = high - low; left > 1; left -= left / 2)
    low += items[low + left / 2 - 1] < value ? left / 2 : 0;
  return items[low] < value ? low + 1 : low;
}

/// The segment that holds `item`, given that it is one of [low, high].
SPARSA_SHARED Index segment_of(const Offset* offsets, Index low, Index high, Offset item) {
  return static_cast<Index>(lower_bound(offsets, Offset{low} + 1, Offset{high} + 1, item + 1) - 1);
}

/// One field of each struct in an array.
template <class Field>
struct Strided {
  Field* first = nullptr;
  std::size_t stride = 0;  ///< In bytes.

  SPARSA_SHARED Field& operator[](Offset i) const {
    return *reinterpret_cast<Field*>(reinterpret_cast<char*>(first) + i * stride);
  }
};

}  // namespace sparsa::detail
