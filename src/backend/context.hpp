// What a back end provides besides its kernels: memory, order, and the patterns that take no
// lambda.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "backend/phase.hpp"
#include "backend/portable.hpp"
#include "sparsa/access.hpp"
#include "sparsa/device.hpp"

namespace sparsa::detail {

/// Repeats a step while any column is running.
struct Repetition {
  std::function<void()> step;  ///< Queues the same work each time, and never waits.
  Strided<Phase> phases;       ///< On the device.
  Index columns;
  int steps_per_test;  ///< On a GPU a test costs 4-6 us. Steps past the end must do nothing that
                       ///< counts.
};

/// Runs a repetition until no column is running, or for about `loop_slice`, whichever comes first.
using Loop = std::function<void()>;
inline constexpr std::chrono::nanoseconds loop_slice = std::chrono::milliseconds(50);

/// Keys and the payloads that move with them.
struct Pairs {
  std::uint64_t* keys;
  Offset* payloads;
};

/// Bytes at equal distances.
struct Spacing {
  std::size_t width;
  std::size_t count;
  std::size_t to_stride;
  std::size_t from_stride;
};

class Context {
 public:
  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  [[nodiscard]] virtual std::string description() const = 0;

  [[nodiscard]] virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory, std::size_t bytes) noexcept = 0;
  [[nodiscard]] virtual MemoryUse memory_use() const = 0;
  [[nodiscard]] virtual std::size_t memory_capacity() const = 0;

  /// Memory for MPI to read and write, which kernels can use too. That on a GPU is not from the
  /// pool, which MPI cannot map into another process. It is slow to get and to free.
  [[nodiscard]] virtual std::shared_ptr<std::byte> allocate_for_messages(
      Side side, std::size_t bytes) = 0;

  /// The scratchpad memory that one block of GPU threads can have.
  [[nodiscard]] virtual std::size_t shared_memory() const { return 0; }

  /// Whether kernels can use this memory.
  [[nodiscard]] virtual bool holds(const void* memory) const = 0;

  /// Either end may be on the host; then the copy is complete on return.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, Spacing spacing) = 0;
  virtual void fill(void* memory, std::byte value, std::size_t bytes) = 0;
  void zero(void* memory, std::size_t bytes) { fill(memory, std::byte{0}, bytes); }

  [[nodiscard]] virtual Stream stream() const { return nullptr; }

  /// Where work goes: the stream, unless this thread is recording a loop.
  [[nodiscard]] virtual Stream queue() const { return nullptr; }
  virtual void set_stream(Stream /*stream*/) {}
  virtual void synchronize() {}

  /// Calls `on_host` once the work so far is done, while the device does what `enqueue` gives it.
  virtual void overlap(const std::function<void()>& enqueue, const std::function<void()>& on_host) {
    enqueue();
    on_host();
  }

  /// Whether the caller is capturing the stream into a graph.
  [[nodiscard]] virtual bool capturing() const { return false; }

  /// Whether work is being put into any graph, the caller's or a loop's, and not run.
  [[nodiscard]] virtual bool deferring() const { return false; }

  /// A named range for profilers.
  virtual void begin_range(const char* /*name*/) {}
  virtual void end_range() {}

  /// Replaces each item by the sum of those before it, and returns the last, which it never reads.
  virtual Offset exclusive_scan(std::span<Offset> counts) = 0;

  /// Sorts stably by the low `bits` bits of the keys. Returns whichever of the two holds the
  /// result. On a GPU the payloads may be null.
  virtual Pairs sort(Pairs pairs, Pairs spare, Offset count, int bits) = 0;

  [[nodiscard]] virtual Loop make_loop(Repetition repetition) = 0;
};

std::shared_ptr<Context> cpu_context();

/// Defined with CUDA only.
std::shared_ptr<Context> cuda_context(int ordinal, Stream stream);
int count_gpus();

/// Refuses `what` while the caller captures the device's stream.
void require_not_capturing(const Device& device, std::string_view what);

void require_same_device(const Device& a, const Device& b, std::string_view operation);

}  // namespace sparsa::detail
