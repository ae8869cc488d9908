#pragma once

#include "backend/buffer.hpp"

namespace sparsa::detail {

/// Between two devices it waits for both, as neither stream knows of the other's work.
template <class Item>
void copy_between(const Device& from, std::span<const Item> items, const Device& to, Item* copy) {
  const bool crosses = from != to;
  if (crosses) from.synchronize();
  const Device& mover = to.is_cuda() ? to : from;
  mover.context().copy(copy, items.data(), items.size_bytes());
  if (crosses) mover.synchronize();
}

/// A copy on `to` of items that `from` holds.
template <class Item>
[[nodiscard]] Buffer<Item> transfer(
    const Device& from, const Item* items, Offset count, const Device& to) {
  Buffer<Item> copy(to, count);
  copy_between<Item>(from, std::span(items, count), to, copy.data());
  return copy;
}

template <class Item>
[[nodiscard]] Buffer<Item> transfer(const Buffer<Item>& items, const Device& to) {
  return transfer(items.device(), items.data(), items.size(), to);
}

template <class Item>
[[nodiscard]] Buffer<Item> moved_to(const Device& device, Buffer<Item> on_host) {
  return device.is_cuda() ? Buffer<Item>(device, on_host.span()) : std::move(on_host);
}

}  // namespace sparsa::detail
