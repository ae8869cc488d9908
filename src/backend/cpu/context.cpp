// The CPU's memory, scans, sorts and loops.
#include "backend/context.hpp"

#include <unistd.h>

#include <chrono>
#include <cstring>
#include <new>
#include <numeric>
#include <utility>
#include <vector>

#include "backend/cpu/huge_pages.hpp"
#include "backend/cpu/parallel.hpp"
#include "backend/fail.hpp"
#include "backend/tally.hpp"

namespace sparsa::detail {
namespace cpu {

std::byte* scratch(std::size_t bytes) {
  thread_local std::vector<std::byte> memory;
  if (memory.size() < bytes) memory.resize(bytes);
  return memory.data();
}

}  // namespace cpu

namespace {

using cpu::for_each_chunk;

constexpr std::align_val_t cache_line{64};

/// One stable counting pass on the digit at `shift`.
void sort_by_digit(Pairs from, Pairs to, Offset count, int shift, int bits) {
  const Offset digits = Offset{1} << bits;
  const Offset size = std::max(ceil_div(count, omp_get_max_threads()), 4 * digits);
  const Offset chunks = ceil_div(count, size);
  const auto digit_of = [=](Offset i) {
    return static_cast<Offset>(from.keys[i] >> shift) & (digits - 1);
  };
  std::vector<Offset> next(chunks * digits);
  for_each_chunk(count, size, count, [&](Offset chunk, Offset begin, Offset end) {
    for (Offset i = begin; i < end; ++i) ++next[chunk * digits + digit_of(i)];
  });
  Offset total = 0;
  for (Offset digit = 0; digit < digits; ++digit) {
    for (Offset chunk = 0; chunk < chunks; ++chunk) {
      total += std::exchange(next[chunk * digits + digit], total);
    }
  }
  for_each_chunk(count, size, count, [&](Offset chunk, Offset begin, Offset end) {
    for (Offset i = begin; i < end; ++i) {
      const Offset place = next[chunk * digits + digit_of(i)]++;
      to.keys[place] = from.keys[i];
      to.payloads[place] = from.payloads[i];
    }
  });
}

class CpuContext final : public Context {
 public:
  [[nodiscard]] std::string description() const override {
    const int threads = omp_get_max_threads();
    return fmt::format("{} thread{}", threads, threads == 1 ? "" : "s");
  }

  void* allocate(std::size_t bytes) override {
    void* memory = operator new(bytes, cache_line, std::nothrow);
    if (memory == nullptr) {
      throw Error(Error::Kind::memory,
          fmt::format("cannot allocate {} on cpu", byte_size(static_cast<double>(bytes))));
    }
    prefer_huge_pages(memory, bytes);
    tally_.add(bytes);
    return memory;
  }

  void release(void* memory, std::size_t bytes) noexcept override {
    operator delete(memory, cache_line);
    tally_.remove(bytes);
  }

  std::shared_ptr<std::byte> allocate_for_messages(Side /*side*/, std::size_t bytes) override {
    return {static_cast<std::byte*>(operator new(bytes, cache_line)),
        [](std::byte* memory) { operator delete(memory, cache_line); }};
  }

  [[nodiscard]] MemoryUse memory_use() const override { return tally_.total(); }
  [[nodiscard]] std::size_t memory_capacity() const override { return capacity_; }
  [[nodiscard]] bool holds(const void* /*memory*/) const override { return true; }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (to == from) return;
    in_pieces(bytes, [&](Offset first, Offset size) {
      std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, size);
    });
  }

  void copy(void* to, const void* from, Spacing spacing) override {
    for (std::size_t i = 0; i < spacing.count; ++i) {
      std::memcpy(static_cast<char*>(to) + i * spacing.to_stride,
          static_cast<const char*>(from) + i * spacing.from_stride, spacing.width);
    }
  }

  void fill(void* memory, std::byte value, std::size_t bytes) override {
    in_pieces(bytes, [&](Offset first, Offset size) {
      std::memset(static_cast<char*>(memory) + first, std::to_integer<int>(value), size);
    });
  }

  Offset exclusive_scan(std::span<Offset> counts) override {
    counts.back() = 0;
    std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), Offset{0});
    return counts.back();
  }

  Pairs sort(Pairs pairs, Pairs spare, Offset count, int bits) override {
    constexpr int widest_digit = 11;  // The ends of 2048 runs fit in the L2 cache.
    const auto digit = static_cast<int>(ceil_div(bits, ceil_div(bits, widest_digit)));
    for (int shift = 0; shift < bits; shift += digit) {
      sort_by_digit(pairs, spare, count, shift, std::min(digit, bits - shift));
      std::swap(pairs, spare);
    }
    return pairs;
  }

  Loop make_loop(Repetition repetition) override {
    return [repetition = std::move(repetition)] {
      const auto deadline = std::chrono::steady_clock::now() + loop_slice;
      do {
        repetition.step();
      } while (any_running(repetition.phases, repetition.columns) &&
               std::chrono::steady_clock::now() < deadline);
    };
  }

 private:
  template <class Body>
  static void in_pieces(std::size_t bytes, const Body& body) {
    const auto count = static_cast<Offset>(bytes);
    for_each_chunk(count, 1 << 16, count / 16,
        [&](Offset /*chunk*/, Offset begin, Offset end) { body(begin, end - begin); });
  }

  MemoryTally tally_;
  std::size_t capacity_ = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
};

}  // namespace

std::shared_ptr<Context> cpu_context() {
  static const auto instance = std::make_shared<CpuContext>();
  return instance;
}

}  // namespace sparsa::detail
