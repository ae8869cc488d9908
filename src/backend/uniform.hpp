// Random numbers that depend on a key alone, so that any thread can draw any of them.
#pragma once

#include <cstdint>

#include "backend/portable.hpp"

namespace sparsa::detail {

/// In [0, 1): the top 53 bits of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014).
SPARSA_SHARED double uniform(std::uint64_t key) {
  std::uint64_t z = key + 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return static_cast<double>(static_cast<std::int64_t>((z ^ z >> 31) >> 11)) * 0x1p-53;
}

/// Sample i of `count` items: one from each stretch, at a random place so that no period is missed.
SPARSA_SHARED Offset sampled(Offset i, Offset samples, Offset count) {
  const Offset first = i * count / samples;
  const Offset size = (i + 1) * count / samples - first;
  return first + static_cast<Offset>(uniform(i) * static_cast<double>(size));
}

}  // namespace sparsa::detail
