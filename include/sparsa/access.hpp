// Scoped access to the data of a vector or matrix.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <type_traits>

#include "sparsa/types.hpp"

namespace sparsa {

/// The memory that an access points into. On the CPU both are the same memory.
enum class Side : std::uint8_t { host, device };

namespace detail {

class Storage;

enum class Intent : std::uint8_t { read, write, update };

std::span<std::byte> open(Storage& storage, Side side, Intent intent);
void close(Storage& storage, Side side, Intent intent);
void close_while_unwinding(Storage& storage, Side side, Intent intent) noexcept;
void copy_out(const Storage& storage, std::span<const std::byte> from, std::span<std::byte> to);

}  // namespace detail

/// A contiguous range that is valid while this object lives. Opening it copies between host and
/// device only if its side is stale. While one side is open for writing, the other cannot be
/// opened. Work on device memory belongs on the device's stream.
template <class T>
class [[nodiscard]] Access {
 public:
  using value_type = std::remove_const_t<T>;

  Access(detail::Storage& storage, Side side, detail::Intent intent)
      : storage_(storage), side_(side), intent_(intent) {
    const std::span<std::byte> bytes = detail::open(storage, side, intent);
    items_ = {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  /// Ending a write may queue work on the device, which can fail.
  ~Access() noexcept(false) {
    if (std::uncaught_exceptions() > 0) {
      detail::close_while_unwinding(storage_, side_, intent_);
    } else {
      detail::close(storage_, side_, intent_);
    }
  }

  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;

  [[nodiscard]] T* data() const { return items_.data(); }
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size(); }
  T& operator[](Offset i) const { return data()[i]; }

  /// Copies the items to an array of the same size, on the host or the device.
  void copy_to(std::span<value_type> array) const {
    detail::copy_out(storage_, std::as_bytes(items_), std::as_writable_bytes(array));
  }

 private:
  detail::Storage& storage_;
  Side side_;
  detail::Intent intent_;
  std::span<T> items_;
};

}  // namespace sparsa
