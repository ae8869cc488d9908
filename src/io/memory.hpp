#pragma once

#include "backend/context.hpp"
#include "backend/fail.hpp"

namespace sparsa::detail {

/// Refuses a size that the device could not hold even if it were empty. `what` begins the message.
inline void require_memory(std::string_view what, double bytes, const Device& device) {
  const auto capacity = static_cast<double>(device.context().memory_capacity());
  if (bytes <= capacity) return;
  fail_for_memory("{} needs {}, but {} has {} in all", what, byte_size(bytes), device.name(),
      byte_size(capacity));
}

}  // namespace sparsa::detail
