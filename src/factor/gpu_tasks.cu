// Packs the rows of a schedule into warps.
#include "backend/pack_rows.hpp"
#include "factor/schedule.hpp"

namespace sparsa::detail {
namespace {

/// A warp sleeps until the rows this many levels before it are done.
constexpr Index levels_awake = 2;

struct LevelledRows {
  const Index* rows;
  const Index* levels;
  const Index* lanes_by_row;

  [[nodiscard]] SPARSA_SHARED Offset lanes(Index i) const { return lanes_by_row[rows[i]]; }
  [[nodiscard]] SPARSA_SHARED bool begins_pack(Index i) const {
    return i > 0 && levels[i] != levels[i - 1];
  }
};

Buffer<GpuTask> make_tasks(const Schedule& schedule, const Buffer<Index>& lanes) {
  const Device& device = lanes.device();
  const LevelledRows rows{schedule.rows.data(), schedule.levels.data(), lanes.data()};
  const Buffer<RowPack> packs = pack_rows(device, static_cast<Index>(lanes.size()), rows);
  Buffer<GpuTask> tasks(device, packs.size());
  const RowPack* pack = packs.data();
  GpuTask* task = tasks.data();
  const Index* level_starts = schedule.level_starts.data();
  for_each(device, packs.size(), SPARSA_KERNEL((Offset i), {
    const Index first = pack[i].first;
    task[i] = {pack[i], first - level_starts[std::max(rows.levels[first] - levels_awake, 0)],
        rows.lanes(first) > lanes_per_pack ? 1 : 0};
  }));
  return tasks;
}

}  // namespace

Buffer<GpuTask> substitution_tasks(const Schedule& schedule) {
  const Device& device = schedule.rows.device();
  if (!device.is_cuda()) return Buffer<GpuTask>(device);
  const Buffer<Index> lanes(device, schedule.rows.size());
  Index* lanes_of = lanes.data();
  const Index* lengths = schedule.lengths.data();
  for_each(device, lanes.size(), SPARSA_KERNEL((Offset row), {
    lanes_of[row] = static_cast<Index>(lanes_for(lengths[row]));
  }));
  return make_tasks(schedule, lanes);
}

Buffer<GpuTask> elimination_tasks(const Schedule& schedule) {
  const Device& device = schedule.rows.device();
  if (!device.is_cuda()) return Buffer<GpuTask>(device);
  const Buffer<Index> lanes(device, schedule.rows.size());
  Index* lanes_of = lanes.data();
  const TriangleView lower = schedule.triangle();
  const auto above_its_diagonal = SPARSA_KERNEL((Index row, Offset entry), {
    const Index earlier = lower.A.columns[entry];
    return Largest<Offset>{
        earlier < row ? lower.A.length(earlier) - lower.lengths[earlier] - 1 : 0};
  });
  reduce_segments(device, lower.A.by_rows(), above_its_diagonal,
      SPARSA_KERNEL((Index row, Largest<Offset> most), {
        lanes_of[row] = static_cast<Index>(std::max(ceil_div(most.value, subtracted_per_lane),
            ceil_div(lower.A.length(row), held_per_lane)));
      }));
  return make_tasks(schedule, lanes);
}

}  // namespace sparsa::detail
