// The picture of a pattern.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/inspect/open_pattern.hpp"
#include "io/inspect/svg.hpp"
#include "sparsa/plot.hpp"

namespace sparsa {

using namespace detail;

namespace {

constexpr Offset most_cells = 400;
constexpr double long_side = 800;
constexpr Pixel corner{96, 88};

/// From one entry in a cell to the fullest cell. Even the first stands out from the page.
constexpr std::array shades{"#8fb8de", "#5b94c8", "#2f69a8", "#0b3268"};

/// How many entries fall in each cell of a coarser matrix.
struct Grid {
  explicit Grid(const PatternView& A)
      : each{std::max<Offset>(1, ceil_div(A.rows, most_cells)),
            std::max<Offset>(1, ceil_div(A.cols, most_cells))},
        cells{std::max<Offset>(1, ceil_div(A.rows, each.rows)),
            std::max<Offset>(1, ceil_div(A.cols, each.cols))},
        counts(cells.rows * cells.cols) {
    for (Index row = 0; row < A.rows; ++row) {
      Offset* line = &counts[row / each.rows * cells.cols];
      for (const Index column : columns_of(A, row)) ++line[column / static_cast<Index>(each.cols)];
    }
    fullest = std::ranges::max(counts);
  }

  /// On a logarithmic scale; -1 for an empty cell, and beyond the last column.
  [[nodiscard]] int shade(Offset row, Offset column) const {
    const Offset count = column < cells.cols ? counts[row * cells.cols + column] : 0;
    if (count == 0) return -1;
    if (count == fullest) return shades.size() - 1;
    return static_cast<int>(shades.size() * std::log(count) / std::log(fullest));
  }

  Shape each;  ///< The rows and columns in a cell.
  Shape cells;
  std::vector<Offset> counts;
  Offset fullest = 0;
};

/// One path for each shade, with a stroke for each run of cells.
void draw_cells(Svg& svg, const Grid& grid, Pixel size) {
  std::array<std::string, shades.size()> paths;
  for (Offset row = 0; row < grid.cells.rows; ++row) {
    for (Offset start = 0, end = 0; start < grid.cells.cols; start = end) {
      const int shade = grid.shade(row, start);
      while (end < grid.cells.cols && grid.shade(row, end) == shade) ++end;
      if (shade >= 0) paths.at(shade) += fmt::format("M{} {}.5h{}", start, row, end - start);
    }
  }
  for (std::size_t shade = 0; shade < shades.size(); ++shade) {
    if (paths[shade].empty()) continue;
    svg.element("path",
        fmt::format(R"~(stroke="{}" fill="none" shape-rendering="crispEdges" )~"
                    R"~(transform="translate({} {}) scale({:.6g} {:.6g})" d="{}")~",
            shades[shade], corner.x, corner.y, size.x / static_cast<double>(grid.cells.cols),
            size.y / static_cast<double>(grid.cells.rows), paths[shade]));
  }
}

void draw_frame(Svg& svg, const PatternView& A, Pixel size) {
  svg.element("rect", fmt::format(R"(x="{}" y="{}" width="{:.1f}" height="{:.1f}" {})", corner.x,
                          corner.y, size.x, size.y, R"(fill="none" stroke="#888")"));
  constexpr std::string_view to_the_left = R"(text-anchor="end")";
  if (A.rows == 0 || A.cols == 0) return;
  svg.text({corner.x, corner.y - 6}, "1");
  svg.text({corner.x + size.x, corner.y - 6}, std::to_string(A.cols), to_the_left);
  svg.text({corner.x - 6, corner.y + 11}, "1", to_the_left);
  svg.text({corner.x - 6, corner.y + size.y}, std::to_string(A.rows), to_the_left);
}

std::string draw(const PatternView& A, std::string_view title) {
  const Grid grid(A);
  // In proportion, unless that would leave a sliver.
  const double unit = long_side / std::max({A.rows, A.cols, 1});
  const Pixel size{std::max(unit * A.cols, long_side / 8), std::max(unit * A.rows, long_side / 8)};
  const Pixel page{2 * corner.x + long_side, corner.y + size.y + 24};
  Svg svg(page, title);
  std::string caption = fmt::format("{} x {}, {} entries", A.rows, A.cols, A.nnz);
  if (grid.each != Shape{1, 1}) {
    caption += fmt::format("; a cell is {} x {}, and the darkest holds {}", grid.each.rows,
        grid.each.cols, grid.fullest);
  }
  svg.text({page.x / 2, 48}, caption, R"(text-anchor="middle")");
  draw_cells(svg, grid, size);
  draw_frame(svg, A, size);
  return std::move(svg).finish();
}

}  // namespace

template <Scalar T>
std::string plot_pattern(const Matrix<T>& A, std::string_view title) {
  return draw(OpenPattern(A).view(), title);
}

SPARSA_INSTANTIATE(plot_pattern);

}  // namespace sparsa
