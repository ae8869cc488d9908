#include "backend/storage.hpp"

#include "backend/fail.hpp"

namespace sparsa::detail {

Storage::Storage(Allocation owned) : owned_(std::move(owned)), bytes_(owned_.bytes()) {}

Storage::Storage(const Device& device, std::span<std::byte> borrowed, std::size_t item_size)
    : owned_(device, 0, item_size), bytes_(borrowed), exposed_(true) {
  if (borrowed.empty()) return;
  if (!device.context().holds(borrowed.data())) {
    fail("cannot wrap an array that is not in the memory of {}", device.name());
  }
  if (reinterpret_cast<std::uintptr_t>(borrowed.data()) % item_size != 0) {
    fail("cannot wrap an array that is not aligned to {} bytes", item_size);
  }
}

void Storage::refresh(Side side) {
  if (copy_on(side).fresh) return;
  if (mirror_) {
    std::byte* host = mirror_->bytes().data();
    const bool to_host = side == Side::host;
    device().context().copy(
        to_host ? host : bytes_.data(), to_host ? bytes_.data() : host, bytes_.size());
  }
  copy_on(side).fresh = true;
}

std::span<std::byte> Storage::open(Side side, Intent intent) {
  const std::scoped_lock lock(mutex_);
  const bool writes = intent != Intent::read;
  const bool on_host = side == Side::host;
  Copy& mine = copy_on(side);
  Copy& other = copy_on(on_host ? Side::device : Side::host);
  if (other.writers > 0 || (writes && other.accesses > 0)) {
    fail("cannot {} data on the {} while it is open on the {}: end that access first",
        writes ? "write" : "read", on_host ? "host" : "device", on_host ? "device" : "host");
  }
  if (device().context().capturing()) {
    if (on_host) require_not_capturing(device(), "host access");
    if (writes && follower_) require_not_capturing(device(), "changing a matrix's values");
    exposed_ = true;
  }
  if (on_host && device().is_cuda() && !mirror_) mirror_.emplace(Device::cpu(), bytes_.size(), 1);
  if (exposed_ && device_.fresh && host_.accesses == 0) host_.fresh = false;
  if (intent != Intent::write) refresh(side);

  ++mine.accesses;
  if (writes) {
    ++mine.writers;
    ++version_;
    mine.fresh = true;
    other.fresh = false;
  }
  return on_host && mirror_ ? mirror_->bytes() : bytes_;
}

void Storage::close(Side side, Intent intent) {
  {
    const std::scoped_lock lock(mutex_);
    Copy& mine = copy_on(side);
    --mine.accesses;
    if (intent == Intent::read) return;
    ++version_;
    if (--mine.writers > 0) return;
    if (exposed_) refresh(Side::device);
  }
  if (follower_) follower_();
}

std::span<std::byte> open(Storage& storage, Side side, Intent intent) {
  return storage.open(side, intent);
}

void close(Storage& storage, Side side, Intent intent) { storage.close(side, intent); }

void copy_out(const Storage& storage, std::span<const std::byte> from, std::span<std::byte> to) {
  if (to.size() != from.size())
    fail("copy_to: the array has {} bytes, but the items take {}", to.size(), from.size());
  storage.device().context().copy(to.data(), from.data(), from.size());
}

void close_while_unwinding(Storage& storage, Side side, Intent intent) noexcept {
  try {
    storage.close(side, intent);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first error is the cause
  }
}

}  // namespace sparsa::detail
