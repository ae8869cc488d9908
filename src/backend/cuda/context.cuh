// One GPU and a stream on it.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <mutex>

#include "backend/context.hpp"

namespace sparsa::detail::cuda {

/// Throws unless a CUDA call succeeded.
void check(cudaError_t status, const char* what);

/// Owns a CUDA handle.
template <class Handle, cudaError_t (*Destroy)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>,
    std::integral_constant<decltype(Destroy), Destroy>>;

/// Makes a GPU current for a scope, and then puts back the caller's.
class Current {
 public:
  explicit Current(int ordinal);
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();

 private:
  int previous_ = 0;
  int ordinal_;
};

/// The work that a stream has been given so far.
class Mark {
 public:
  explicit Mark(Stream stream);

  /// What `later` is given from now on waits for that work.
  void precedes(Stream later) const;

  void await() const;

 private:
  Owned<cudaEvent_t, cudaEventDestroy> event_;
};

/// Memory that each kernel on a stream may use while it runs, so that none needs to allocate.
struct Scratch {
  static constexpr std::size_t partial_bytes = 2 << 20;
  static constexpr std::size_t ticket_count = 1 << 16;
  static constexpr std::size_t result_bytes = 256;
  static constexpr std::size_t bytes = partial_bytes + ticket_count * sizeof(unsigned);

  void* partials;
  unsigned* tickets;  ///< Zero between kernels.
  void* result;       ///< On the host, which saves a copy. See `Gpu::result_of`.
};

class Gpu final : public Context {
 public:
  Gpu(int ordinal, Stream stream);
  ~Gpu() override;

  static Gpu& of(const Device& device) { return static_cast<Gpu&>(device.context()); }

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] int multiprocessors() const;
  [[nodiscard]] std::size_t l2_bytes() const;

  [[nodiscard]] const Scratch& scratch() const { return scratch_; }

  /// What the work that `enqueue` queues leaves in the scratch memory's `result`.
  template <class Value, class Enqueue>
  [[nodiscard]] Value result_of(const Enqueue& enqueue) {
    static_assert(sizeof(Value) <= Scratch::result_bytes);
    refuse_in_capture("bringing a result to the host");
    const std::scoped_lock lock(result_mutex_);
    enqueue();
    await_result(sizeof(Value));
    return *static_cast<const Value*>(scratch_.result);
  }

  [[nodiscard]] std::string description() const override;
  void* allocate(std::size_t bytes) override;
  void release(void* memory, std::size_t bytes) noexcept override;
  [[nodiscard]] MemoryUse memory_use() const override;
  [[nodiscard]] std::size_t memory_capacity() const override;
  std::shared_ptr<std::byte> allocate_for_messages(Side side, std::size_t bytes) override;
  [[nodiscard]] std::size_t shared_memory() const override;
  [[nodiscard]] bool holds(const void* memory) const override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void copy(void* to, const void* from, Spacing spacing) override;
  void fill(void* memory, std::byte value, std::size_t bytes) override;
  [[nodiscard]] Stream stream() const override { return stream_; }
  [[nodiscard]] Stream queue() const override;
  void set_stream(Stream stream) override;
  void synchronize() override;
  void overlap(const std::function<void()>& enqueue, const std::function<void()>& on_host) override;
  [[nodiscard]] bool capturing() const override;
  [[nodiscard]] bool deferring() const override;
  void begin_range(const char* name) override;
  void end_range() override;
  Offset exclusive_scan(std::span<Offset> counts) override;
  Pairs sort(Pairs pairs, Pairs spare, Offset count, int bits) override;
  Loop make_loop(Repetition repetition) override;

  /// While one lives, this thread's work goes to `stream`. The device's own stream may be shared
  /// with other threads, or be the default one, and so cannot be captured.
  class Diversion {
   public:
    explicit Diversion(Stream stream);
    Diversion(const Diversion&) = delete;
    Diversion& operator=(const Diversion&) = delete;
    ~Diversion();
  };

  struct Card;

 private:
  void refuse_in_capture(const char* what) const;
  void await_result(std::size_t bytes);
  void transfer(void* to, const void* from, std::size_t bytes, const auto& enqueue);

  int ordinal_;
  Card& card_;
  std::atomic<Stream> stream_;
  Scratch scratch_{};
  std::mutex result_mutex_;
};

}  // namespace sparsa::detail::cuda
