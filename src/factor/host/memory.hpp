#pragma once

#include <new>
#include <string_view>

#include "backend/fail.hpp"
#include "sparsa/huge_pages.hpp"
#include "sparsa/types.hpp"

namespace sparsa::detail {

/// Returns work(), with a failed allocation reported as an Error that names the job.
template <class Work>
auto within_memory(std::string_view job, Index rows, const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    fail_for_memory("out of host memory in the {} of a matrix of {} rows", job, rows);
  }
}

}  // namespace sparsa::detail
