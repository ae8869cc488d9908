#include "product/cpu/tables.hpp"

#include <atomic>
#include <ranges>

#include "backend/cpu/parallel.hpp"
#include "product/cpu/batches.hpp"

namespace sparsa::detail::cpu {
namespace {

/// Widths are multiples of this, so that each part of a table is whole cache lines.
constexpr Offset width_step = 512;
constexpr Offset widest = Offset{1} << 30;

/// Threads are given up before their tables get narrower than this.
constexpr Offset useful_width = 8192;

/// Flags that can be scanned in the time that a stamp takes more than a flag.
constexpr Offset flags_per_stamp = 32;

constexpr Offset longest_list(Offset width) { return 128 + width / flags_per_stamp; }

/// The marks, the flags, the list and the stamp.
constexpr Offset bytes_of(Offset width) {
  return width * Table::column_bytes + (longest_list(width) + 2 * group) * Offset{sizeof(Index)};
}

}  // namespace

Tables::Tables(const Device& device, Index cols, Offset value_size, Offset spare)
    : bytes_(device), draft_(device) {
  if (device.is_cuda()) return;
  const Offset bytes = cols * std::max(value_size, Table::column_bytes);
  const Offset full = std::clamp(
      ceil_div(bytes, Table::column_bytes * width_step) * width_step, width_step, widest);
  count_ =
      std::clamp<Offset>(spare / bytes_of(std::min(full, useful_width)), 1, omp_get_max_threads());
  const Offset steps = (spare / count_ - bytes_of(0)) / (bytes_of(width_step) - bytes_of(0));
  width_ = std::clamp(steps * width_step, width_step, full);
  bytes_ = Buffer<std::uint8_t>::zeros(device, count_ * bytes_of(width_));
}

void Tables::share_out(const ProductRows& rows, const Bin& bin,
    const std::function<void(const Table&, Range)>& body) const {
  const Offset* offsets = rows.A.offsets;
  const auto all = std::views::iota(bin.first, bin.first + bin.candidates);
  const auto work_before = [&](Index row) { return offsets[row] + row; };
  const Offset work = work_before(bin.first + bin.candidates) - work_before(bin.first);
  const Offset shares =
      std::clamp<Offset>(work * mean_length(rows.B) / least_parallel_work, 1, 128 * count_);
  const auto start_of = [&](Offset share) {
    const Offset before = work_before(bin.first) + work * share / shares;
    return bin.first + (std::ranges::lower_bound(all, before, {}, work_before) - all.begin());
  };
  std::atomic<Offset> next = 0;
  for_each_chunk(
      std::min(count_, shares), 1, least_parallel_work, [&](Offset worker, Offset, Offset) {
        auto* marks = reinterpret_cast<Index*>(bytes_.data() + worker * bytes_of(width_));
        auto* flags = reinterpret_cast<std::uint8_t*>(marks + width_);
        auto* stamp = reinterpret_cast<Index*>(flags + width_);
        const Table table{static_cast<Index>(width_), marks, flags, stamp,
            static_cast<Index>(longest_list(width_)), stamp + 1, draft_.page(worker)};
        for (Offset share = 0; (share = next++) < shares;)
          body(table, {start_of(share), start_of(share + 1)});
      });
}

}  // namespace sparsa::detail::cpu
