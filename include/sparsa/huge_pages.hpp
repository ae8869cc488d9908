// For the library and its PETSc plugin; not part of the interface.
#pragma once

#include <sys/mman.h>

#include <memory>

namespace sparsa::detail {

/// A multiply streams from dozens of arrays at once, more than the TLB maps with small pages; and
/// their faults would take a quarter of a complete factorisation.
inline void prefer_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr) {
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace sparsa::detail
