#include "backend/buffer.hpp"

#include "backend/fail.hpp"
#include "backend/faults.hpp"

namespace sparsa::detail {

Allocation::Allocation(const Device& device, Offset count, std::size_t item_size)
    : device_(device) {
  if (count == 0) return;
  // In floating point, as the product can pass 2^64.
  const double wanted = static_cast<double>(count) * static_cast<double>(item_size);
  const auto capacity = static_cast<double>(device.context().memory_capacity());
  if (wanted > capacity || is_made_to_fail()) {
    fail_for_memory("cannot allocate {} on {}, which has {} in all", byte_size(wanted),
        device.name(), byte_size(capacity));
  }
  const std::size_t size = count * item_size;
  bytes_ = {static_cast<std::byte*>(device.context().allocate(size)), size};
}

}  // namespace sparsa::detail
