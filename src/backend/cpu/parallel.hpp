// How the CPU shares out work.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstddef>
#include <span>

#include "backend/portable.hpp"

/// Compiles a function, with all that it calls, for each vector width; the loader picks one.
#if defined(__x86_64__) && !defined(__clang__) && !defined(SPARSA_NO_CLONES)
#define SPARSA_VECTORISED [[gnu::target_clones("avx512f", "avx2", "default"), gnu::flatten]]
/// The same without fused multiply-adds, which GCC 12 puts in complex products whatever its flags.
#define SPARSA_UNFUSED [[gnu::target_clones("avx2", "default"), gnu::flatten]]
/// For gathers, which the compiler's attempts to vectorise make several times slower.
#define SPARSA_SCALAR [[gnu::target_clones("fma", "default"), gnu::optimize("no-tree-vectorize")]]
#else
#define SPARSA_VECTORISED
#define SPARSA_UNFUSED
#define SPARSA_SCALAR
#endif

namespace sparsa::detail::cpu {

/// Below this many memory accesses, waking the threads (1-2 us) costs more than they save.
inline constexpr Offset least_parallel_work = 8192;

/// The items of one chunk. A sum is made of its chunks' sums, whichever thread takes each.
inline constexpr Offset chunk_size = 1024;

/// How chunks go to threads: in one run each, or in turn where their costs differ.
enum class Dealing : std::uint8_t { runs, turns };

/// body(chunk, begin, end) for each chunk of `size` items. A thread takes the same chunks each
/// time, and so finds them in its cache.
template <class Body>
void for_each_chunk(
    Offset count, Offset size, Offset work, const Body& body, Dealing dealing = Dealing::runs) {
  const Offset chunks = ceil_div(count, size);
  const auto run = [&](Offset chunk) {
    body(chunk, chunk * size, std::min(count, (chunk + 1) * size));
  };
  // Even a team of one costs libgomp an allocation.
  if (chunks < 2 || work < least_parallel_work || omp_get_max_threads() == 1) {
    for (Offset chunk = 0; chunk < chunks; ++chunk) run(chunk);
    return;
  }
#pragma omp parallel
  {
    const Offset thread = omp_get_thread_num();
    const Offset threads = omp_get_num_threads();
    const bool runs = dealing == Dealing::runs;
    const Offset end = runs ? chunks * (thread + 1) / threads : chunks;
    for (Offset chunk = runs ? chunks * thread / threads : thread; chunk < end;
        chunk += runs ? 1 : threads)
      run(chunk);
  }
}

/// Memory of the calling thread that only grows, valid until that thread's next call.
std::byte* scratch(std::size_t bytes);

/// The sum of part(begin, end) over the chunks, in their order.
template <class Sum, class Part>
Sum sum_chunks(
    Offset count, Offset size, Offset work, const Part& part, Dealing dealing = Dealing::runs) {
  const Offset chunks = ceil_div(count, size);
  Sum* parts = reinterpret_cast<Sum*>(scratch(chunks * sizeof(Sum)));
  for_each_chunk(
      count, size, work,
      [&](Offset chunk, Offset begin, Offset end) { parts[chunk] = part(begin, end); }, dealing);
  Sum sum{};
  for (Offset chunk = 0; chunk < chunks; ++chunk) sum = sum + parts[chunk];
  return sum;
}

}  // namespace sparsa::detail::cpu
