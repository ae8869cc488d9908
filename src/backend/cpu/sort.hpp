#pragma once

#include "backend/context.hpp"

namespace sparsa::detail::cpu {

/// See `Context::sort`.
[[nodiscard]] Pairs sort(Pairs pairs, Pairs spare, Offset count, int bits);

}  // namespace sparsa::detail::cpu
