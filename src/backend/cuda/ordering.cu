// CUB's scan and sort, instantiated once.
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "backend/cuda/launch.cuh"

namespace sparsa::detail::cuda {
namespace {

/// CUB's protocol: the first call says how much memory the second needs.
template <class Algorithm>
void with_workspace(Gpu& gpu, const char* what, const Algorithm& algorithm) {
  const Current current(gpu.ordinal());
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), what);
  void* workspace = gpu.allocate(bytes);
  const cudaError_t status = algorithm(workspace, bytes);
  gpu.release(workspace, bytes);
  check(status, what);
}

constexpr int scan_threads = 1024;
constexpr int scanned_each = 8;

/// Up to here one block, in one launch, beats the four calls of a device-wide scan.
constexpr Offset most_for_one_block = 4 * scan_threads * scanned_each;

__global__ void __launch_bounds__(scan_threads)
    short_scan_kernel(Offset* counts, int count, Offset* total) {
  using Scan = cub::BlockScan<Offset, scan_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  await_turn();
  Offset before = 0;
  for (int tile = 0; tile < count; tile += scan_threads * scanned_each) {
    const int first = tile + static_cast<int>(threadIdx.x) * scanned_each;
    Offset items[scanned_each];
    for (int k = 0; k < scanned_each; ++k) items[k] = first + k < count ? counts[first + k] : 0;
    Offset sum = 0;
    Scan(storage).ExclusiveSum(items, items, sum);
    for (int k = 0; k < scanned_each && first + k < count; ++k)
      counts[first + k] = before + items[k];
    before += sum;
    __syncthreads();
  }
  if (threadIdx.x == 0) *total = counts[count] = before;
}

__global__ void copy_kernel(const Offset* from, Offset* to) {
  await_turn();
  *to = *from;
}

}  // namespace

Offset Gpu::exclusive_scan(std::span<Offset> counts) {
  auto* total = static_cast<Offset*>(scratch_.result);
  const Offset count = std::ssize(counts) - 1;
  return result_of<Offset>([&] {
    if (count <= most_for_one_block) {
      return launch<short_scan_kernel>(
          *this, {1, scan_threads}, counts.data(), static_cast<int>(count), total);
    }
    zero(&counts.back(), sizeof(Offset));
    with_workspace(*this, "a scan", [&](void* workspace, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(workspace, bytes, counts.data(), counts.size(), queue());
    });
    launch<copy_kernel>(*this, {1, 1}, &counts.back(), total);
  });
}

Pairs Gpu::sort(Pairs pairs, Pairs spare, Offset count, int bits) {
  cub::DoubleBuffer keys(pairs.keys, spare.keys);
  cub::DoubleBuffer payloads(pairs.payloads, spare.payloads);
  with_workspace(*this, "a sort", [&](void* workspace, std::size_t& bytes) {
    if (pairs.payloads == nullptr)
      return cub::DeviceRadixSort::SortKeys(workspace, bytes, keys, count, 0, bits, queue());
    return cub::DeviceRadixSort::SortPairs(
        workspace, bytes, keys, payloads, count, 0, bits, queue());
  });
  return {keys.Current(), payloads.Current()};
}

}  // namespace sparsa::detail::cuda
