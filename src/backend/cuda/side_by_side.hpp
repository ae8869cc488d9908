// Kernels that each leave most of a GPU idle, run at once.
#pragma once

#include <functional>

#include "sparsa/device.hpp"

namespace sparsa::detail::cuda {

/// Calls job(0) to job(count - 1), whose kernels may then overlap. They come after the work that is
/// queued, and before any that follows. A job may only launch kernels, without the scratch memory.
void side_by_side(const Device& device, int count, const std::function<void(int)>& job);

}  // namespace sparsa::detail::cuda
