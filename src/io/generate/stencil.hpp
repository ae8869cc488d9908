// Matrices on a regular grid, written straight into CSR on the device.
#pragma once

#include <array>

#include "backend/patterns.hpp"
#include "io/generate/models.hpp"
#include "matrix/state.hpp"

namespace sparsa::detail {

/// A node's coordinates, or a step from one node to another.
struct Point {
  Index i;
  Index j;
  Index k;

  [[nodiscard]] SPARSA_SHARED bool is_zero() const { return (i | j | k) == 0; }

  /// Its number in a cube of this side, with i running fastest.
  [[nodiscard]] SPARSA_SHARED Offset number(Offset side) const { return (k * side + j) * side + i; }

  SPARSA_SHARED friend Point operator+(Point a, Point b) {
    return {a.i + b.i, a.j + b.j, a.k + b.k};
  }
  SPARSA_SHARED friend Point operator-(Point a, Point b) {
    return {a.i - b.i, a.j - b.j, a.k - b.k};
  }
};

/// Which neighbours a node has.
enum class Reach : std::uint8_t { axes, box };

/// A square or cube of n nodes a side, whose unknowns are numbered node by node.
struct Grid {
  Grid(Size size, int dimension_count, Reach reach, int unknowns_a_node = 1);

  [[nodiscard]] Offset cols() const { return Offset{n} * n * layers * unknowns; }

  /// The row is counted from the first of those to build.
  [[nodiscard]] SPARSA_SHARED Point node_of(Offset row) const {
    const Index node = first_node + static_cast<Index>(row) / unknowns;
    return {node % n, node / n % n, node / n / n};
  }

  [[nodiscard]] SPARSA_SHARED bool contains(Point p) const {
    return p.i >= 0 && p.i < n && p.j >= 0 && p.j < n && p.k >= 0 && p.k < layers;
  }

  Index n;
  Index layers;
  int dimensions;
  int unknowns;
  Index first_node = 0;
  Index rows = 0;

  /// In the order of their columns, so the zero step is the middle one.
  std::array<Point, 27> steps{};
  int step_count = 0;
};

/// One entry of a stencil: how unknown `to` of the node at `steps[step]` acts on `from` of `node`.
struct Coupling {
  Point node;
  int step;
  int from;
  int to;
};

[[nodiscard]] std::shared_ptr<const Pattern> stencil_pattern(
    const Grid& grid, const Device& device);

template <Scalar T>
SPARSA_SHARED Number<T> rounded(Complex<double> value) {
  if constexpr (is_complex<T>) {
    return narrow<T>(value);
  } else {
    return narrow<T>(value.re);
  }
}

/// The matrix with entries stencil(grid, coupling). Couplings to nodes outside the grid are left
/// out, which is a Dirichlet boundary.
template <Scalar T, class Stencil>
Matrix<T> stencil_matrix(const Grid grid, const Stencil stencil, const Device& device) {
  std::shared_ptr<const Pattern> pattern = stencil_pattern(grid, device);
  Buffer<T> values(device, pattern->nnz());
  const Offset* offsets = pattern->view().offsets;
  Number<T>* first = numbers(values);
  for_each(device, grid.rows,
      SPARSA_KERNEL((Offset row),
          {
            const Point node = grid.node_of(row);
            const int from = static_cast<Index>(row) % grid.unknowns;
            Number<T>* value = first + offsets[row];
            for (int step = 0; step < grid.step_count; ++step) {
              if (!grid.contains(node + grid.steps[step])) continue;
              for (int to = 0; to < grid.unknowns; ++to) {
                *value++ = rounded<T>(stencil(grid, Coupling{node, step, from, to}));
              }
            }
          }),
      grid.step_count);
  return make_matrix(std::move(pattern), std::move(values));
}

}  // namespace sparsa::detail
