// Scalar problems on a grid: weighted graph Laplacians, with convection or a mass term.
#include "io/generate/models.hpp"
#include "io/generate/random.hpp"
#include "io/generate/stencil.hpp"

namespace sparsa::detail {
namespace {

/// An edge along an axis takes its key from its higher end, which may lie just past the grid.
/// `wind` is added to a row's edges on the low side, which is upwind differencing.
struct AxisEdges {
  std::array<double, 3> wind{};
  std::array<double, 3> conductivity{1, 1, 1};
  double contrast = 1;  ///< For the edges inside a third of the cubes of 5^3 nodes, at random.

  SPARSA_SHARED double operator()(const Grid& grid, Point node, int step) const {
    const int side = step - grid.dimensions;
    const int axis = (side < 0 ? -side : side) - 1;
    const Point higher = side < 0 ? node : node + grid.steps[step];
    const Point cube{higher.i / 5, higher.j / 5, higher.k / 5};
    const bool is_inside = contrast != 1 && uniform(mass_stream + cube.number(grid.n)) < 1.0 / 3;
    const double weight = coefficient(grid.dimensions * higher.number(grid.n + 1) + axis) *
                          conductivity[axis] * (is_inside ? contrast : 1);
    return side < 0 ? weight + wind[axis] : weight;
  }
};

/// The same for the 13 directions of a box, whose higher end may lie past any face.
struct BoxEdges {
  SPARSA_SHARED double operator()(const Grid& grid, Point node, int step) const {
    const Point higher = (step < 13 ? node : node + grid.steps[step]) + Point{1, 1, 1};
    return coefficient(13 * higher.number(grid.n + 2) + (step < 13 ? step : 26 - step));
  }
};

/// Minus the edge off the diagonal; on it, the sum of the node's edges, the boundary's included.
template <class Edges>
struct Laplacian {
  Edges edge{};

  SPARSA_SHARED double operator()(const Grid& grid, Coupling at) const {
    if (!grid.steps[at.step].is_zero()) return -edge(grid, at.node, at.step);
    double sum = 0;
    for (int step = 0; step < grid.step_count; ++step) {
      if (step != at.step) sum += edge(grid, at.node, step);
    }
    return sum;
  }
};

/// A damped medium with about 20 nodes a wavelength.
struct Helmholtz {
  Laplacian<AxisEdges> laplacian{};

  SPARSA_SHARED Complex<double> operator()(const Grid& grid, Coupling at) const {
    const Complex<double> stiffness = laplacian(grid, at);
    if (!grid.steps[at.step].is_zero()) return stiffness;
    return stiffness -
           coefficient(mass_stream + at.node.number(grid.n)) * Complex<double>(0.1, 0.05);
  }
};

}  // namespace

template <Scalar T>
Matrix<T> diffusion2d(Size size, const Device& device) {
  return stencil_matrix<T>(Grid(size, 2, Reach::axes), Laplacian<AxisEdges>{}, device);
}

template <Scalar T>
Matrix<T> diffusion3d(Size size, const Device& device) {
  return stencil_matrix<T>(Grid(size, 3, Reach::axes), Laplacian<AxisEdges>{}, device);
}

template <Scalar T>
Matrix<T> convection3d(Size size, const Device& device) {
  const AxisEdges edges{.wind = {1, 0.5, 0.25}};
  return stencil_matrix<T>(Grid(size, 3, Reach::axes), Laplacian<AxisEdges>{edges}, device);
}

template <Scalar T>
Matrix<T> anisotropic3d(Size size, const Device& device) {
  const AxisEdges edges{.conductivity = {1, 1, 1000}};
  return stencil_matrix<T>(Grid(size, 3, Reach::axes), Laplacian<AxisEdges>{edges}, device);
}

template <Scalar T>
Matrix<T> jumps3d(Size size, const Device& device) {
  const AxisEdges edges{.contrast = 1e6};
  return stencil_matrix<T>(Grid(size, 3, Reach::axes), Laplacian<AxisEdges>{edges}, device);
}

template <Scalar T>
Matrix<T> diffusion27(Size size, const Device& device) {
  return stencil_matrix<T>(Grid(size, 3, Reach::box), Laplacian<BoxEdges>{}, device);
}

template <Scalar T>
Matrix<T> helmholtz3d(Size size, const Device& device) {
  return stencil_matrix<T>(Grid(size, 3, Reach::axes), Helmholtz{}, device);
}

SPARSA_INSTANTIATE(diffusion2d);
SPARSA_INSTANTIATE(diffusion3d);
SPARSA_INSTANTIATE(convection3d);
SPARSA_INSTANTIATE(anisotropic3d);
SPARSA_INSTANTIATE(jumps3d);
SPARSA_INSTANTIATE(diffusion27);
SPARSA_INSTANTIATE(helmholtz3d);

}  // namespace sparsa::detail
