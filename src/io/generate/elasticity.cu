// Linear elasticity on trilinear unit cubes. The (n + 1)^3 elements reach one layer of nodes past
// the grid, where the body is clamped.
#include "io/generate/models.hpp"
#include "io/generate/random.hpp"
#include "io/generate/stencil.hpp"

namespace sparsa::detail {
namespace {

/// Three displacements at each of eight corners. Bit d of a corner's number is its coordinate d.
constexpr int element_unknowns = 24;

/// The integral over the cube of (dN_a / dx_p) (dN_b / dx_q), for the shape functions of corners a
/// and b. It is a product of integrals along the axes.
double gradient_product(int a, int p, int b, int q) {
  double product = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const double slope_a = (a >> axis & 1) == 1 ? 1 : -1;
    const double slope_b = (b >> axis & 1) == 1 ? 1 : -1;
    if (axis == p || axis == q) {
      product *= (axis == p ? slope_a : 0.5) * (axis == q ? slope_b : 0.5);
    } else {
      product /= slope_a == slope_b ? 3 : 6;
    }
  }
  return product;
}

/// For a Young's modulus of 1. One triangle is copied from the other, so it is exactly symmetric.
std::vector<double> element_stiffness() {
  constexpr double poisson = 0.3;
  constexpr double lambda = poisson / ((1 + poisson) * (1 - 2 * poisson));
  constexpr double mu = 1 / (2 * (1 + poisson));
  std::vector<double> K(element_unknowns * element_unknowns);
  for (int row = 0; row < element_unknowns; ++row) {
    for (int column = 0; column <= row; ++column) {
      const auto [a, p] = std::div(row, 3);
      const auto [b, q] = std::div(column, 3);
      double entry = lambda * gradient_product(a, p, b, q) + mu * gradient_product(a, q, b, p);
      for (int axis = 0; p == q && axis < 3; ++axis) {
        entry += mu * gradient_product(a, axis, b, axis);
      }
      K[row * element_unknowns + column] = K[column * element_unknowns + row] = entry;
    }
  }
  return K;
}

Buffer<double> youngs_moduli(Offset first, Offset elements, const Device& device) {
  Buffer<double> moduli(device, elements);
  double* modulus = moduli.data();
  for_each(device, elements, SPARSA_KERNEL((Offset i), { modulus[i] = coefficient(first + i); }));
  return moduli;
}

/// An element has the coordinates of its highest corner.
struct Elasticity {
  const double* stiffness;
  const double* moduli;
  Offset first_element;

  /// Sums over the elements that hold both nodes, in ascending order from whichever node is asked.
  /// So a(i,j) and a(j,i) have the same bits.
  SPARSA_SHARED double operator()(const Grid& grid, Coupling at) const {
    const Point step = grid.steps[at.step];
    double sum = 0;
    for (Index k = step.k > 0; k <= (step.k >= 0); ++k) {
      for (Index j = step.j > 0; j <= (step.j >= 0); ++j) {
        for (Index i = step.i > 0; i <= (step.i >= 0); ++i) {
          const Point element{i, j, k};
          const Point corner = Point{1, 1, 1} - element;
          const Offset row = 3 * corner.number(2) + at.from;
          const Offset column = 3 * (corner + step).number(2) + at.to;
          sum += moduli[(at.node + element).number(grid.n + 1) - first_element] *
                 stiffness[row * element_unknowns + column];
        }
      }
    }
    return sum;
  }
};

}  // namespace

template <Scalar T>
Matrix<T> elasticity3d(Size size, const Device& device) {
  const Grid grid(size, 3, Reach::box, 3);
  const Offset first = grid.node_of(0).number(size.n + 1);
  const Offset last =
      (grid.node_of(std::max(grid.rows - 1, 0)) + Point{1, 1, 1}).number(size.n + 1);
  const Buffer<double> stiffness(device, element_stiffness());
  const Buffer<double> moduli = youngs_moduli(first, last - first + 1, device);
  return stencil_matrix<T>(grid, Elasticity{stiffness.data(), moduli.data(), first}, device);
}

SPARSA_INSTANTIATE(elasticity3d);

}  // namespace sparsa::detail
