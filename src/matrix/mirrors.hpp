// Testing each entry of a square pattern against its mirror image.
#pragma once

#include "backend/patterns.hpp"
#include "matrix/cpu/mirrors.hpp"

namespace sparsa::detail {

/// Whether test(MirrorPair) holds for every entry. It must not depend on the order of a pair.
template <class Test>
[[nodiscard]] bool all_mirror_pairs(const Device& device, PatternView A, Test test) {
  if (!device.is_cuda()) return cpu::all_mirror_pairs(A, test);
  const auto verdict = Buffer<int>::zeros(device, 1);
  int* fails = verdict.data();
  for_each_item(device, A.by_rows(), SPARSA_KERNEL((Index row, Offset e), {
    const Index column = A.columns[e];
    if (!test(MirrorPair{row, column, e, column == row ? e : A.find(column, row)}))
      raise_flags(*fails, 1);
  }));
  return fetch(device, fails) == 0;
}

}  // namespace sparsa::detail
