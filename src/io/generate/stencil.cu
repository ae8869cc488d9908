#include "io/generate/stencil.hpp"

#include "backend/ordering.hpp"

namespace sparsa::detail {

Grid::Grid(Size size, int dimension_count, Reach reach, int unknowns_a_node)
    : n(size.n),
      layers(dimension_count == 3 ? n : 1),
      dimensions(dimension_count),
      unknowns(unknowns_a_node) {
  const auto start_of = [&](int rank) {
    return static_cast<Index>(cols() / unknowns * rank / size.share.size);
  };
  first_node = start_of(size.share.rank);
  rows = (start_of(size.share.rank + 1) - first_node) * unknowns;
  for (Index number = 0; number < 27; ++number) {
    const Point step{number % 3 - 1, number / 3 % 3 - 1, number / 9 - 1};
    const bool along_axis = std::abs(step.i) + std::abs(step.j) + std::abs(step.k) <= 1;
    if ((reach == Reach::box || along_axis) && (dimensions == 3 || step.k == 0)) {
      steps.at(step_count++) = step;
    }
  }
}

std::shared_ptr<const Pattern> stencil_pattern(const Grid& grid, const Device& device) {
  const Offset rows = grid.rows;
  Buffer<Offset> offsets(device, rows + 1);
  Offset* offset = offsets.data();
  for_each(device, rows,
      SPARSA_KERNEL((Offset row),
          {
            const Point node = grid.node_of(row);
            int neighbours = 0;
            for (int step = 0; step < grid.step_count; ++step) {
              neighbours += grid.contains(node + grid.steps[step]);
            }
            offset[row] = neighbours * grid.unknowns;
          }),
      grid.step_count);

  Buffer<Index> columns(device, counts_to_offsets(offsets));
  Index* first = columns.data();
  for_each(device, rows,
      SPARSA_KERNEL((Offset row),
          {
            const Point node = grid.node_of(row);
            Index* column = first + offset[row];
            for (int step = 0; step < grid.step_count; ++step) {
              const Point neighbour = node + grid.steps[step];
              if (!grid.contains(neighbour)) continue;
              for (int to = 0; to < grid.unknowns; ++to) {
                *column++ = static_cast<Index>(neighbour.number(grid.n) * grid.unknowns + to);
              }
            }
          }),
      grid.step_count);
  return std::make_shared<Pattern>(
      Shape{rows, grid.cols()}, std::move(offsets), std::move(columns));
}

}  // namespace sparsa::detail
