#include "factor/gpu_tasks.hpp"

#include "backend/pack_rows.hpp"

namespace sparsa::detail {
namespace {

struct EliminatedRows : LevelledRows {
  const Index* lanes_by_row;

  [[nodiscard]] SPARSA_SHARED Offset lanes(Index i) const { return lanes_by_row[rows[i]]; }
};

}  // namespace

Buffer<EliminationTask> elimination_tasks(const Schedule& schedule) {
  const Device& device = schedule.rows.device();
  if (!device.is_cuda()) return Buffer<EliminationTask>(device);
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

  const EliminatedRows rows{by_level(schedule), lanes_of};
  const Buffer<RowPack> packs = pack_rows(device, lower.A.rows, rows);
  Buffer<EliminationTask> tasks(device, packs.size());
  const RowPack* pack = packs.data();
  EliminationTask* task = tasks.data();
  for_each(device, packs.size(), SPARSA_KERNEL((Offset i), {
    const Index first = pack[i].first;
    task[i] = {pack[i], rows.reach(first), rows.lanes(first) > lanes_per_pack ? 1 : 0};
  }));
  return tasks;
}

}  // namespace sparsa::detail
