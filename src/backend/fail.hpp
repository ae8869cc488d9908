#pragma once

#include <fmt/core.h>

#include <utility>

#include "sparsa/error.hpp"

namespace sparsa::detail {

/// Refuses bad input or misuse.
template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw Error(Error::Kind::input, fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// Refuses a job that there is no room for.
template <class... Arguments>
[[noreturn]] void fail_for_memory(
    fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw Error(Error::Kind::memory, fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// Such as "1.5 GB".
std::string byte_size(double bytes);

}  // namespace sparsa::detail
