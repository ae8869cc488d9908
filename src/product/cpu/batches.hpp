// The CPU copies a row's terms side by side before it uses them. A loop over each row of B would
// end where the branch predictor cannot know, which costs as much as ten terms.
#pragma once

#include <cstring>
#include <span>

#include "product/rows.hpp"

namespace sparsa::detail::cpu {

/// Terms that are copied at once, whether or not a row of B has so many.
inline constexpr int group = 8;

inline constexpr int batch_size = 512;
inline constexpr int longest_reach = 2 * group;

template <class Item>
using Batch = std::array<Item, batch_size + longest_reach + group>;

/// run(terms to copy for every entry of A), which are enough for most rows of B.
template <class Run>
void with_reach(const PatternView& B, const Run& run) {
  const Offset wanted = B.nnz * 3 / std::max(B.rows, 1) / 2;
  if (wanted <= 2) return run(std::integral_constant<int, 2>());
  if (wanted <= group) return run(std::integral_constant<int, group>());
  run(std::integral_constant<int, longest_reach>());
}

/// copy(the entry of A, the first of `count` entries of B, their place in the batch, count) fills a
/// batch with a row's terms in a window, and use(their number) says whether to go on. `arrays` are
/// those of B that it reads. The rest come by value, so that the compiler sees that no store
/// changes them.
template <int Reach, class Copy, class Use, class... Items>
SPARSA_SHARED void for_each_batch(const ProductRows rows, Offset row, Range window, const Copy copy,
    const Use use, const Items*... arrays) {
  constexpr std::integral_constant<int, Reach> reach;
  constexpr int ahead = 12;
  const Offset last = rows.A.offsets[rows.A.rows] - 1;
  const bool whole = window.begin == 0 && window.end >= rows.B.cols;
  const Offset last_safe = rows.B.nnz - reach;
  const Offset last_plain = whole ? last_safe : -1;
  const Offset end = rows.A.offsets[row + 1];
  Offset size = 0;
  for (Offset entry = rows.A.offsets[row]; entry < end; ++entry) {
    if constexpr (reach >= group) {
      const Offset soon = rows.terms(std::min(entry + ahead, last)).begin;
      constexpr int further = std::min(+reach - 1, +group);
      ((__builtin_prefetch(arrays + soon), __builtin_prefetch(arrays + soon + further)), ...);
    }
    Range terms = rows.terms(entry);
    if (terms.size() <= reach && terms.begin <= last_plain && size < batch_size) [[likely]] {
      copy(entry, terms.begin, size, reach);
      size += terms.size();
      continue;
    }
    if (!whole) terms = rows.terms(entry, window);
    while (terms.size() > 0) {
      if (size >= batch_size && !use(std::exchange(size, 0))) return;
      const bool is_safe = terms.begin <= last_safe;
      is_safe ? copy(entry, terms.begin, size, reach)
              : copy(entry, terms.begin, size, std::integral_constant<int, 1>());
      const Offset step = is_safe ? std::min<Offset>(terms.size(), reach) : 1;
      size += step;
      terms.begin += step;
    }
  }
  use(size);
}

template <class Item>
using Group = std::array<Item, group>;

/// body(the first's place, a group of columns) for a batch's terms. The last group is filled up
/// with the first column. No load of a group waits behind its scattered stores.
template <class Body>
SPARSA_SHARED void for_each_group(Batch<Index>& columns, Offset size, const Body& body) {
  if (size == 0) return;
  std::fill_n(&columns[size], group, Index{columns[0]});
  for (Offset first = 0; first < size; first += group) {
    Group<Offset> some;
    for (int k = 0; k < group; ++k) some[k] = columns[first + k];
    body(first, some);
  }
}

}  // namespace sparsa::detail::cpu
