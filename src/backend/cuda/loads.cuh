// Loads that say how long their data is worth caching.
#pragma once

#include <bit>
#include <cstdint>

#include "backend/number.hpp"

namespace sparsa::detail::cuda {

/// For data that the kernel does not write, and may read again.
template <class Item>
__device__ Item reused(const Item* item) {
  return __ldg(item);
}

/// For data that is read once, and should not push x out of the caches.
template <class Item>
__device__ Item streamed(const Item* item) {
  return __ldcs(item);
}

template <class R>
using Pair = std::conditional_t<sizeof(R) == sizeof(float), float2, double2>;

template <class R>
__device__ Complex<R> reused(const Complex<R>* item) {
  const Pair<R> pair = reused(reinterpret_cast<const Pair<R>*>(item));
  return {pair.x, pair.y};
}

template <class R>
__device__ Complex<R> streamed(const Complex<R>* item) {
  const Pair<R> pair = streamed(reinterpret_cast<const Pair<R>*>(item));
  return {pair.x, pair.y};
}

/// For data that may be read again, but only at once: L1 keeps it, and L2 drops it first, which
/// leaves L2 to a solver's vectors.
template <class Item>
__device__ Item briefly_reused(const Item* item) {
#if __CUDA_ARCH__ >= 800
  std::uint64_t policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  if constexpr (sizeof(Item) == 4) {
    std::uint32_t bits;
    asm("ld.global.nc.L2::cache_hint.b32 %0, [%1], %2;" : "=r"(bits) : "l"(item), "l"(policy));
    return std::bit_cast<Item>(bits);
  } else if constexpr (sizeof(Item) == 8) {
    std::uint64_t bits;
    asm("ld.global.nc.L2::cache_hint.b64 %0, [%1], %2;" : "=l"(bits) : "l"(item), "l"(policy));
    return std::bit_cast<Item>(bits);
  } else {
    Item pair;
    asm("ld.global.nc.L2::cache_hint.v2.f64 {%0, %1}, [%2], %3;"
        : "=d"(pair.re), "=d"(pair.im)
        : "l"(item), "l"(policy));
    return pair;
  }
#else
  return reused(item);
#endif
}

/// Starts bringing an item into L2.
__device__ inline void prefetch(const void* item) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(item));
}

// These give zero where not `wanted`, and compile to one predicated load and no branch.

template <class Item>
__device__ Item reused_if(bool wanted, const Item* item) {
  return wanted ? reused(item) : Item{};
}

template <class Item>
__device__ Item streamed_if(bool wanted, const Item* item) {
  return wanted ? streamed(item) : Item{};
}

}  // namespace sparsa::detail::cuda
