#include "backend/shares.hpp"

#include <array>

#include "backend/context.hpp"

namespace sparsa::detail {

std::byte* zeros_for_messages(const Device& device, std::size_t bytes) {
  struct Room {
    std::shared_ptr<std::byte> memory;
    std::size_t size = 0;
  };
  thread_local std::array<Room, 2> rooms;
  Room& room = rooms[device.is_cuda() ? 1 : 0];
  if (room.size < bytes) {
    const std::size_t size = std::max<std::size_t>(bytes, 4096);
    room = {device.context().allocate_for_messages(Side::host, size), size};
  }
  std::fill_n(room.memory.get(), bytes, std::byte{0});
  return room.memory.get();
}

}  // namespace sparsa::detail
