#include "factor/gpu_order.hpp"

#include <bit>
#include <cmath>
#include <optional>

#include "backend/fail.hpp"
#include "backend/pack_rows.hpp"
#include "factor/gpu_tasks.hpp"

namespace sparsa::detail {
namespace {

struct WideRows : LevelledRows {
  const Index* lengths;

  [[nodiscard]] SPARSA_SHARED Offset lanes(Index i) const { return lanes_for(lengths[rows[i]]); }
};

/// Rows by part and then by level. A key has the level in its high half, and the part in its low.
struct PartedRows {
  const Index* rows;
  const std::uint64_t* keys;
  const Index* lengths;

  [[nodiscard]] SPARSA_SHARED Offset lanes(Index i) const { return lanes_for(lengths[rows[i]]); }
  [[nodiscard]] SPARSA_SHARED bool begins_pack(Index i) const {
    return i > 0 && keys[i] != keys[i - 1];
  }
  [[nodiscard]] SPARSA_SHARED Index reach(Index /*i*/) const { return 0; }
};

template <class Rows>
Buffer<SolveTask> make_tasks(const Device& device, Index count, Rows rows) {
  const Buffer<RowPack> packs = pack_rows(device, count, rows);
  Buffer<SolveTask> tasks(device, packs.size());
  const RowPack* pack = packs.data();
  SolveTask* task = tasks.data();
  for_each(device, packs.size(), SPARSA_KERNEL((Offset i), {
    const auto [first, heads] = pack[i];
    const int last_head = 31 - std::countl_zero(heads);
    const Index of_last = quads_for(rows.lengths[rows.rows[first + std::popcount(heads) - 1]]);
    unsigned longest = std::min(of_last, +lanes_per_pack);
    // Rows without entries are all in the first level, and have no quads.
    const unsigned quads = of_last > 0 ? last_head + longest : 0;
    // From the top, as nvcc compiles std::countr_zero to a constant.
    for (int head = last_head; head > 0;) {
      const int before = 31 - std::countl_zero(heads & ((1U << head) - 1));
      longest = std::max<unsigned>(longest, head - before);
      head = before;
    }
    task[i] = {pack[i], 0,
        SolveTask::Quads::holding(quads) | SolveTask::Oversized::holding(of_last > lanes_per_pack) |
            SolveTask::Halvings::holding(std::bit_width(std::max(longest, 1U) - 1)) |
            SolveTask::Reach::holding(
                std::min<Offset>(rows.reach(first), +SolveTask::Reach::most))};
  }));
  return tasks;
}

/// Fills in the tasks' stages, and lists the parts.
void find_stages(GpuOrder& order, const std::uint64_t* keys) {
  const Device& device = order.tasks.device();
  const Offset count = order.tasks.size();
  SolveTask* task = order.tasks.data();
  Buffer<Offset> ends(device, count + 1);
  Offset* stage = ends.data();
  Index* starts = order.parts.data();
  const Offset parts = order.parts.size() - 1;
  for_each(device, count, SPARSA_KERNEL((Offset i), {
    constexpr int half = longest_stage / 2;
    const std::uint64_t key = keys[task[i].pack.first];
    const std::uint64_t next = i + 1 < count ? keys[task[i + 1].pack.first] : parts;
    const bool is_cut = (i + 1) % half == 0 && i >= half && keys[task[i - half].pack.first] == key;
    stage[i] = is_cut || next != key ? 1 : 0;
    const auto next_part = static_cast<std::uint32_t>(next);
    if (next_part != static_cast<std::uint32_t>(key)) starts[next_part] = static_cast<Index>(i + 1);
    if (i == 0) starts[0] = 0;
  }));
  counts_to_offsets(ends);
  for_each(device, count, SPARSA_KERNEL((Offset i), {
    const Offset first = lower_bound(stage, std::max<Offset>(i - longest_stage, 0), i, stage[i]);
    const Offset arrivals = stage[i + 1] > stage[i] ? longest_stage - (i - first) : 1;
    task[i].facts |= SolveTask::Stage::holding(stage[i]) | SolveTask::Arrivals::holding(arrivals);
  }));
}

/// How many rows of a level come before a step. They are listed in order of step.
struct RowsBefore {
  TriangleView triangle;
  const Index* rows;
  Offset count;

  SPARSA_SHARED Offset operator()(Offset step) const {
    Offset before = 0;
    for (Offset more = std::bit_floor(static_cast<unsigned>(count)); more > 0; more /= 2) {
      if (before + more <= count && triangle.flip(rows[before + more - 1]) < step) before += more;
    }
    return before;
  }
};

// Microseconds on an H200, fitted to grids, meshes and complete factors of 300 to 5 million rows.
constexpr double level_through_l2 = 0.65;
constexpr double task_on_all_blocks = 0.0003;
constexpr double stage_in_a_block = 0.15;
constexpr double task_in_a_block = 0.07;
constexpr double hop_between_blocks = 0.75;

/// With more tasks a level, memory bounds a solve and no multiprocessor should idle.
constexpr double widest_in_parts = 400;
constexpr double widest_for_several_columns = 150;

/// A GPU with so many multiprocessors runs all at once.
constexpr double most_parts = 128;

double expected_tasks(const PatternView& A) {
  return (A.rows + static_cast<double>(A.nnz) / entries_per_lane) / (2 * lanes_per_pack);
}

/// In parts, a level takes as long as its fullest part, which is looked for at a few of its rows.
double time_saved(const Device& device, ScheduleView view, Index size) {
  const double within_parts = reduce(device, view.levels.count, SPARSA_KERNEL((Offset level), {
    const Offset first = view.levels.starts[level];
    const RowsBefore before{
        view.triangle, view.rows + first, view.levels.starts[level + 1] - first};
    const Offset samples = std::min<Offset>(ceil_div(before.count, 4), 8);
    double lanes = 0;
    Offset fullest = 0;
    for (Offset i = 0; i < samples; ++i) {
      const Index row = before.rows[(2 * i + 1) * before.count / (2 * samples)];
      const Offset start = view.triangle.flip(row) / size * size;
      fullest = std::max(fullest, before(start + size) - before(start));
      lanes += std::min(lanes_for(view.triangle.lengths[row]), Offset{lanes_per_pack});
    }
    const double tasks_a_row = lanes / static_cast<double>(samples * lanes_per_pack);
    return level_through_l2 + before.count * tasks_a_row * task_on_all_blocks -
           std::max(+stage_in_a_block, fullest * tasks_a_row * task_in_a_block);
  }));
  const Offset hops = std::min(ceil_div(view.triangle.A.rows, size), view.levels.count) - 1;
  return within_parts - static_cast<double>(hops) * hop_between_blocks;
}

/// None if the levels are better taken whole.
std::optional<Index> part_size_for(const Schedule& schedule) {
  const ScheduleView view = schedule.view();
  const auto levels = static_cast<double>(view.levels.count);
  const double tasks = expected_tasks(view.triangle.A);
  if (tasks > widest_in_parts * levels) return {};
  // More parts share the tasks, and add hops.
  const double parts =
      std::clamp(std::max(std::sqrt((tasks + levels) / 4), 1.5 * tasks / levels), 1.0, most_parts);
  const auto size = static_cast<Index>(ceil_div(view.triangle.A.rows, static_cast<Offset>(parts)));
  if (time_saved(schedule.rows.device(), view, size) <= 0) return {};
  return size;
}

/// A part is `size` consecutive rows of the matrix.
void cut_into_parts(GpuOrder& order, const Schedule& schedule, Index size) {
  const Device& device = order.tasks.device();
  const TriangleView triangle = schedule.triangle();
  const Offset parts = ceil_div(triangle.A.rows, size);
  const LevelledRows given = by_level(schedule);
  Buffer<std::uint64_t> keys(device, triangle.A.rows);
  std::uint64_t* key = keys.data();
  for_each(device, keys.size(), SPARSA_KERNEL((Offset i), {
    key[i] =
        static_cast<std::uint64_t>(given.levels[i]) << 32 | triangle.flip(given.rows[i]) / size;
  }));
  const Buffer<Offset> sources =
      sort_keys(keys, static_cast<int>(std::bit_width<std::uint64_t>(parts - 1)));
  const Offset* source = sources.data();
  order.rows = Buffer<Index>(device, keys.size());
  Index* rows = order.rows.data();
  for_each(device, keys.size(), SPARSA_KERNEL((Offset i), { rows[i] = given.rows[source[i]]; }));

  order.tasks =
      make_tasks(device, triangle.A.rows, PartedRows{rows, keys.data(), triangle.lengths});
  order.parts = Buffer<Index>(device, parts + 1);
  find_stages(order, keys.data());
}

}  // namespace

GpuOrder::GpuOrder(const Schedule& schedule, Parting parting)
    : rows(schedule.rows.device()), tasks(rows.device()), parts(rows.device()) {
  const TriangleView triangle = schedule.triangle();
  if (!rows.device().is_cuda() || triangle.A.rows == 0) return;
  const auto size = parting == Parting::if_faster ? part_size_for(schedule) : std::nullopt;
  if (!size) {
    tasks =
        make_tasks(rows.device(), triangle.A.rows, WideRows{by_level(schedule), triangle.lengths});
    return;
  }
  cut_into_parts(*this, schedule, *size);
  const auto levels = static_cast<double>(schedule.view().levels.count);
  suits_several_columns = expected_tasks(triangle.A) <= widest_for_several_columns * levels;
}

void GpuOrder::place_quads(const Buffer<Offset>& offsets, Offset entries) {
  if (tasks.size() > 0 && entries / entries_per_lane > std::numeric_limits<std::uint32_t>::max())
    fail("a triangle of {} entries is too large to copy on a GPU: use the layout csr", entries);
  const Offset* offset = offsets.data();
  SolveTask* task = tasks.data();
  for_each(tasks.device(), tasks.size(), SPARSA_KERNEL((Offset i), {
    const Offset end = offset[task[i].pack.first + std::popcount(task[i].pack.heads)];
    task[i].first_quad =
        static_cast<std::uint32_t>(end / entries_per_lane - task[i].get<SolveTask::Quads>());
  }));
}

}  // namespace sparsa::detail
