// A GPU's memory, copies and stream order.
#include "backend/cuda/context.cuh"

#include <nvtx3/nvToolsExt.h>

#include <limits>
#include <map>
#include <vector>

#include "backend/cuda/pageable.hpp"
#include "backend/fail.hpp"
#include "backend/log.hpp"
#include "backend/tally.hpp"

namespace sparsa::detail {
namespace cuda {

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, unless it is fatal to the process.
  throw Error(status == cudaErrorMemoryAllocation ? Error::Kind::memory : Error::Kind::device,
      fmt::format("CUDA failed at {}: {}", what, cudaGetErrorString(status)));
}

Current::Current(int ordinal) : ordinal_(ordinal) {
  check(cudaGetDevice(&previous_), "finding the current device");
  if (previous_ != ordinal_) check(cudaSetDevice(ordinal_), "choosing a device");
}

Current::~Current() {
  if (previous_ != ordinal_) cudaSetDevice(previous_);
}

/// What all streams on one GPU share. It lasts as long as the process.
struct Gpu::Card {
  cudaDeviceProp properties{};
  cudaMemPool_t pool = nullptr;
  MemoryTally tally;

  /// Host memory that the GPU can write is slow to get and to free, so streams pass it on.
  std::vector<void*> spare_results;
  std::mutex mutex;

  explicit Card(int ordinal) {
    check(cudaGetDeviceProperties(&properties, ordinal), "reading the device's properties");
    cudaMemPoolProps kind{};
    kind.allocType = cudaMemAllocationTypePinned;
    kind.location = {cudaMemLocationTypeDevice, ordinal};
    check(cudaMemPoolCreate(&pool, &kind), "creating the memory pool");
    // By default a pool returns its free memory at each synchronisation, and maps it again.
    std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep), "tuning the pool");
  }

  void* take_result() {
    const std::scoped_lock lock(mutex);
    void* result = nullptr;
    if (spare_results.empty()) {
      check(cudaHostAlloc(&result, Scratch::result_bytes, cudaHostAllocPortable), "pinning memory");
      spare_results.push_back(result);
    }
    result = spare_results.back();
    spare_results.pop_back();
    return result;
  }

  void give_back(void* result) {
    const std::scoped_lock lock(mutex);
    spare_results.push_back(result);
  }

  static Card& numbered(int ordinal) {
    static std::mutex mutex;
    static auto& cards = *new std::map<int, Card>;  // Static objects may free memory at exit.
    const std::scoped_lock lock(mutex);
    return cards.try_emplace(ordinal, ordinal).first->second;
  }
};

namespace {

thread_local Stream diverted_to = nullptr;

bool is_captured(Stream stream) {
  if (stream == nullptr) return false;  // The default stream cannot be.
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(stream, &status), "asking whether the stream is being captured");
  return status != cudaStreamCaptureStatusNone;
}

cudaPointerAttributes attributes_of(const void* memory) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, memory), "locating an array");
  return attributes;
}

}  // namespace

Mark::Mark(Stream stream) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  event_.reset(event);
  check(cudaEventRecord(event, stream), "marking a stream");
}

void Mark::precedes(Stream later) const {
  check(cudaStreamWaitEvent(later, event_.get()), "ordering two streams");
}

void Mark::await() const { check(cudaEventSynchronize(event_.get()), "work on the stream"); }

Gpu::Diversion::Diversion(Stream stream) { diverted_to = stream; }
Gpu::Diversion::~Diversion() { diverted_to = nullptr; }

Gpu::Gpu(int ordinal, Stream stream)
    : ordinal_(ordinal), card_(Card::numbered(ordinal)), stream_(stream) {
  scratch_.partials = Gpu::allocate(Scratch::bytes);
  scratch_.tickets = reinterpret_cast<unsigned*>(
      static_cast<std::byte*>(scratch_.partials) + Scratch::partial_bytes);
  const Current current(ordinal);
  scratch_.result = card_.take_result();
  Gpu::fill(scratch_.partials, std::byte{0}, Scratch::bytes);
}

Gpu::~Gpu() {
  Gpu::release(scratch_.partials, Scratch::bytes);
  card_.give_back(scratch_.result);
}

int Gpu::multiprocessors() const { return card_.properties.multiProcessorCount; }
std::size_t Gpu::l2_bytes() const { return card_.properties.l2CacheSize; }
std::string Gpu::description() const { return card_.properties.name; }
MemoryUse Gpu::memory_use() const { return card_.tally.total(); }
std::size_t Gpu::memory_capacity() const { return card_.properties.totalGlobalMem; }
std::size_t Gpu::shared_memory() const { return card_.properties.sharedMemPerBlockOptin; }
Stream Gpu::queue() const { return diverted_to != nullptr ? diverted_to : stream(); }
bool Gpu::capturing() const { return is_captured(stream_); }
bool Gpu::deferring() const { return diverted_to != nullptr || capturing(); }
void Gpu::begin_range(const char* name) { nvtxRangePushA(name); }
void Gpu::end_range() { nvtxRangePop(); }

void Gpu::refuse_in_capture(const char* what) const {
  if (is_captured(stream_)) fail("{} is not possible during a CUDA graph capture", what);
}

void* Gpu::allocate(std::size_t bytes) {
  refuse_in_capture("allocating memory");
  const Current current(ordinal_);
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, card_.pool, stream_);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    fail_for_memory("cannot allocate {} on cuda:{}, where Sparsa holds {} of {}",
        byte_size(static_cast<double>(bytes)), ordinal_,
        byte_size(static_cast<double>(card_.tally.total().bytes)),
        byte_size(static_cast<double>(card_.properties.totalGlobalMem)));
  }
  check(status, "an allocation");
  card_.tally.add(bytes);
  return memory;
}

void Gpu::release(void* memory, std::size_t bytes) noexcept {
  card_.tally.remove(bytes);
  try {
    const Current current(ordinal_);
    check(cudaFreeAsync(memory, stream_), "freeing memory");
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): CUDA has faulted or shut down
  }
}

std::shared_ptr<std::byte> Gpu::allocate_for_messages(Side side, std::size_t bytes) {
  const Current current(ordinal_);
  void* memory = nullptr;
  const bool is_pinned = side == Side::host;
  check(
      is_pinned ? cudaHostAlloc(&memory, bytes, cudaHostAllocPortable) : cudaMalloc(&memory, bytes),
      "allocating memory for messages");
  return {static_cast<std::byte*>(memory), is_pinned ? cudaFreeHost : cudaFree};
}

bool Gpu::holds(const void* memory) const {
  const cudaPointerAttributes where = attributes_of(memory);
  return where.type == cudaMemoryTypeManaged ||
         (where.type == cudaMemoryTypeDevice && where.device == ordinal_);
}

void Gpu::transfer(void* to, const void* from, std::size_t bytes, const auto& enqueue) {
  if (bytes == 0) return;
  const Current current(ordinal_);
  const bool to_host = attributes_of(to).type != cudaMemoryTypeDevice;
  const bool from_host = attributes_of(from).type != cudaMemoryTypeDevice;
  if (to_host || from_host) refuse_in_capture("a copy between host and device");
  check(enqueue(), "a copy");
  if (!to_host && !from_host) return;
  check(cudaStreamSynchronize(stream_), "a copy, or the work before it");
  log_transfer(to_host ? Side::host : Side::device, bytes);
}

void Gpu::copy(void* to, const void* from, std::size_t bytes) {
  if (to == from) return;
  transfer(to, from, bytes, [&] {
    const auto is_between = [&](const void* pageable, const void* on_gpu) {
      return bytes >= least_relayed_bytes &&
             attributes_of(pageable).type == cudaMemoryTypeUnregistered &&
             attributes_of(on_gpu).type == cudaMemoryTypeDevice;
    };
    const bool is_download = is_between(to, from);
    if (!is_download && !is_between(from, to))
      return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue());
    relay(*this, is_download ? Side::host : Side::device, to, from, bytes);
    return cudaSuccess;
  });
}

void Gpu::copy(void* to, const void* from, Spacing spacing) {
  transfer(to, from, spacing.width * spacing.count, [&] {
    return cudaMemcpy2DAsync(to, spacing.to_stride, from, spacing.from_stride, spacing.width,
        spacing.count, cudaMemcpyDefault, queue());
  });
}

void Gpu::fill(void* memory, std::byte value, std::size_t bytes) {
  if (bytes == 0) return;
  const Current current(ordinal_);
  check(cudaMemsetAsync(memory, std::to_integer<int>(value), bytes, queue()), "filling memory");
}

void Gpu::set_stream(Stream stream) {
  const Current current(ordinal_);
  if (stream != stream_ && !is_captured(stream) && !is_captured(stream_))
    Mark(stream_).precedes(stream);
  stream_ = stream;
}

void Gpu::await_result(std::size_t bytes) {
  synchronize();
  log_transfer(Side::host, bytes);
}

void Gpu::synchronize() {
  refuse_in_capture("waiting for the device");
  const Current current(ordinal_);
  check(cudaStreamSynchronize(stream_), "work on the stream");
}

void Gpu::overlap(const std::function<void()>& enqueue, const std::function<void()>& on_host) {
  refuse_in_capture("an exchange between ranks");
  const Current current(ordinal_);
  const Mark before(stream_);
  enqueue();
  before.await();
  on_host();
}

}  // namespace cuda

int count_gpus() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  cudaGetLastError();
  return 0;
}

std::shared_ptr<Context> cuda_context(int ordinal, Stream stream) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    fail("cuda:{} is not available: {}", ordinal,
        status == cudaErrorInsufficientDriver ? "no NVIDIA driver for this CUDA version was found"
                                              : cudaGetErrorString(status));
  }
  if (ordinal < 0 || ordinal >= count) {
    fail("cuda:{} is not available: the GPUs here are numbered 0 to {}", ordinal, count - 1);
  }
  return std::make_shared<cuda::Gpu>(ordinal, stream);
}

}  // namespace sparsa::detail
