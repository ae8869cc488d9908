#include "backend/fail.hpp"
#include "backend/patterns.hpp"
#include "sparsa/solver.hpp"

namespace sparsa {

using namespace detail;

template <Scalar T>
Vector<T> rigid_body_modes(const Vector<T>& coordinates) {
  const int axes = coordinates.cols();
  if (axes < 1 || axes > 3) {
    fail(
        "rigid_body_modes: the coordinates are {} x {}, but must have a row for each node and 1, "
        "2 or 3 columns",
        coordinates.rows(), axes);
  }
  const Offset nodes = coordinates.rows();
  const Offset rows = nodes * axes;
  Vector<T> modes({rows, axes * (axes + 1) / 2}, coordinates.device());
  {
    const auto given = coordinates.read(Side::device);
    const auto written = modes.update(Side::device);
    const Number<T>* position = numbers(given);
    Number<T>* items = numbers(written);
    // Rotations are about the first node, so that a distant origin costs no digits.
    for_each(coordinates.device(), nodes, SPARSA_KERNEL((Offset node), {
      Number<T>* own = items + node * axes;
      for (int a = 0, rotation = axes; a < axes; ++a) {
        own[a * rows + a] = 1;
        for (int b = 0; b < a; ++b, ++rotation) {
          own[rotation * rows + a] = position[b * nodes + node] - position[b * nodes];
          own[rotation * rows + b] = position[a * nodes] - position[a * nodes + node];
        }
      }
    }));
  }
  return modes;
}

SPARSA_INSTANTIATE(rigid_body_modes);

}  // namespace sparsa
