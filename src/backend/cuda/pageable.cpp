#include "backend/cuda/pageable.hpp"

#include <array>
#include <optional>

namespace sparsa::detail::cuda {

// While the GPU works on one half of the pinned buffer, the host fills or empties the other.
void relay(Gpu& gpu, Side destination, void* to, const void* from, std::size_t bytes) {
  constexpr std::size_t piece = 2 << 20;
  thread_local const auto pinned = gpu.allocate_for_messages(Side::host, 2 * piece);
  std::array<std::optional<Mark>, 2> in_use;
  const std::size_t pieces = ceil_div(bytes, piece);
  const auto half = [&](std::size_t k) { return pinned.get() + k % 2 * piece; };
  const auto size = [&](std::size_t k) { return std::min(piece, bytes - k * piece); };
  const auto target = [&](std::size_t k) { return static_cast<std::byte*>(to) + k * piece; };
  const auto source = [&](std::size_t k) {
    return static_cast<const std::byte*>(from) + k * piece;
  };
  const auto on_gpu = [&](std::size_t k, void* out, const void* in) {
    check(cudaMemcpyAsync(out, in, size(k), cudaMemcpyDefault, gpu.stream()), "a copy");
    in_use[k % 2].emplace(gpu.stream());
  };
  const auto on_host = [&](std::size_t k, void* out, const void* in) {
    if (const std::optional<Mark>& mark = in_use[k % 2]) mark->await();
    cpu_context()->copy(out, in, size(k));
  };

  if (destination == Side::host) on_gpu(0, half(0), source(0));
  for (std::size_t k = 0; k < pieces; ++k) {
    if (destination == Side::device) {
      on_host(k, half(k), source(k));
      on_gpu(k, target(k), half(k));
    } else {
      if (k + 1 < pieces) on_gpu(k + 1, half(k + 1), source(k + 1));
      on_host(k, target(k), half(k));
    }
  }
  gpu.synchronize();
}

}  // namespace sparsa::detail::cuda
