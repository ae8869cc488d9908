// The CPU's memory, scans, sorts and loops.
#include "backend/context.hpp"

#include <unistd.h>

#include <chrono>
#include <cstring>
#include <new>
#include <numeric>
#include <utility>
#include <vector>

#include "backend/cpu/parallel.hpp"
#include "backend/cpu/sort.hpp"
#include "backend/fail.hpp"
#include "backend/tally.hpp"
#include "sparsa/huge_pages.hpp"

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

class CpuContext final : public Context {
 public:
  [[nodiscard]] std::string description() const override {
    const int threads = omp_get_max_threads();
    return fmt::format("{} thread{}", threads, threads == 1 ? "" : "s");
  }

  void* allocate(std::size_t bytes) override {
    void* memory = operator new(bytes, cache_line, std::nothrow);
    if (memory == nullptr) {
      fail_for_memory("cannot allocate {} on cpu", byte_size(static_cast<double>(bytes)));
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
    return cpu::sort(pairs, spare, count, bits);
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
