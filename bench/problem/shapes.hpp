// Kinds of matrix that the mesh set lacks. The square ones are positive definite.
#pragma once

#include <optional>
#include <string_view>

#include "problem/finite_elements.hpp"

namespace sparsa::bench {

struct Shaped {
  Shape shape;
  Assembled rows;
};

/// For KIND:ROWS, which grids round down, where KIND is one of these. Nothing for any other text.
///   shuffled   7-point diffusion, numbered at random
///   arrow      tridiagonal, with a full last row and column
///   banded     17 full diagonals
///   tall       8 entries a row, and 1000 times fewer columns than rows
///   quartic    2-D elements of 5 x 5 nodes, so rows of 25 to 81 entries
[[nodiscard]] std::optional<Shaped> shaped(std::string_view spec);

}  // namespace sparsa::bench
