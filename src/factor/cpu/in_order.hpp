// How the CPU follows a schedule. Each thread takes its stretch of every level, and so finds most
// of what it needs in its own cache.
#pragma once

#include "backend/cpu/parallel.hpp"
#include "factor/schedule.hpp"

namespace sparsa::detail::cpu {

/// rows(thread, begin, end) for stretches of positions, on at most so many threads.
template <class Rows>
void in_order(const ScheduleView& schedule, int most_threads, const Rows& rows) {
  const Levels& levels = schedule.levels;
  if (levels.count == 1 || most_threads == 1) return rows(0, 0, schedule.triangle.A.rows);
#pragma omp parallel num_threads(most_threads)
  {
    const Offset thread = omp_get_thread_num();
    const Offset threads = omp_get_num_threads();
    for (Offset level = 0; level < levels.count; ++level) {
      const Index begin = levels.starts[level];
      const Index end = levels.starts[level + 1];
      const auto cut = [&](Offset share) {
        const auto even = static_cast<Index>(begin + (end - begin) * share / threads);
        return even < end ? even - levels.places[even] : end;
      };
      rows(thread, cut(thread), cut(thread + 1));
    }
  }
}

}  // namespace sparsa::detail::cpu
