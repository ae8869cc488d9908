// The patterns of backend/patterns.hpp on OpenMP.
#pragma once

#include <array>
#include <bit>

#include "backend/cpu/parallel.hpp"
#include "backend/segments.hpp"
#include "backend/sums.hpp"

namespace sparsa::detail::cpu {

// These take their lambda by value, so that the compiler sees that no store can change its
// captures. They are static because GCC 13 crashes on clones that other files may share.

template <class Body>
SPARSA_VECTORISED static void sweep_range(Offset begin, Offset end, Body body) {
#pragma GCC ivdep
  for (Offset i = begin; i < end; ++i) body(i);
}

template <class Sum, class Map>
Sum sum_range(Offset begin, Offset end, Map map) {
  Sum sum{};
  for (Offset i = begin; i < end; ++i) sum = sum + map(i);
  return sum;
}

/// Keeps a sum for each of a fixed number of lanes, so that the order is the same at any vector
/// width.
template <AddsAsDoubles Sum, class Map>
SPARSA_VECTORISED static Sum sum_range(Offset begin, Offset end, Map map) {
  constexpr Offset lanes = 32;
  constexpr int words = sizeof(Sum) / sizeof(double);  // NOLINT(bugprone-sizeof-expression)
  using Words = std::array<double, words>;
  std::array<std::array<double, lanes>, words> sums{};
  for (Offset first = begin; first < end; first += lanes) {
    const Offset width = std::min(lanes, end - first);
#pragma GCC ivdep
    for (Offset lane = 0; lane < width; ++lane) {
      const auto terms = std::bit_cast<Words>(map(first + lane));
      for (int word = 0; word < words; ++word) sums[word][lane] += terms[word];
    }
  }
  Words total{};
  for (int word = 0; word < words; ++word) {
    for (const double sum : sums[word]) total[word] += sum;
  }
  return std::bit_cast<Sum>(total);
}

template <class Body>
void for_each(Offset count, const Body& body, Offset weight) {
  for_each_chunk(count, ceil_div(chunk_size, std::max<Offset>(weight, 1)), count * weight,
      [&](Offset /*chunk*/, Offset begin, Offset end) {
        const Body local = body;
        for (Offset i = begin; i < end; ++i) local(i);
      });
}

template <class Body>
void sweep(Offset count, const Body& body) {
  for_each_chunk(count, chunk_size, count,
      [&](Offset /*chunk*/, Offset begin, Offset end) { sweep_range(begin, end, body); });
}

template <class Sum, class Map>
Sum reduce(Offset count, const Map& map) {
  return sum_chunks<Sum>(count, chunk_size, count,
      [&](Offset begin, Offset end) { return sum_range<Sum>(begin, end, map); });
}

template <class Body>
void for_each_item(Segments segments, const Body& body) {
  for_each_chunk(segments.items, 4 * chunk_size, segments.items,
      [&](Offset /*chunk*/, Offset begin, Offset end) {
        const Body local = body;
        Index segment = segment_of(segments.offsets, 0, segments.count - 1, begin);
        for (Offset item = begin; item < end; ++segment) {
          const Offset stop = std::min(end, segments.offsets[segment + 1]);
          for (; item < stop; ++item) local(segment, item);
        }
      });
}

template <class Sum, class Map, class Store>
void reduce_segments(Segments segments, Offset longest, const Map& map, const Store& store) {
  const auto one = [=](Offset i) {
    const auto segment = static_cast<Index>(i);
    Sum sum{};
    const Offset end = segments.offsets[i] + segments.length(i, longest);
    for (Offset item = segments.offsets[i]; item < end; ++item) sum = sum + map(segment, item);
    store(segment, sum);
  };
  cpu::for_each(segments.count, one, 1 + segments.items / std::max(segments.count, 1));
}

}  // namespace sparsa::detail::cpu
