// Lets the tests make an allocation fail on any back end.
#pragma once

#include <cstdint>

namespace sparsa::detail {

/// Counts this thread's allocations down. The one that takes it to zero fails.
inline thread_local std::int64_t allocations_until_failure = 0;

inline bool is_made_to_fail() { return --allocations_until_failure == 0; }

}  // namespace sparsa::detail
