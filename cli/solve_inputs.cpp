#include "solve_inputs.hpp"

namespace sparsa::cli {
namespace {

void require_modes_fit(const Source& modes, bool are_coordinates, Offset unknowns) {
  const Shape shape = modes.outline().shape;
  if (are_coordinates && (shape.cols > 3 || shape.rows * shape.cols != unknowns)) {
    refuse(
        "{}: the coordinates are {}, but must have up to 3 columns and one item for each of "
        "the {} unknowns",
        modes.name(), dimensions(shape), unknowns);
  }
  if (!are_coordinates && shape.rows != unknowns) {
    refuse("{}: the near-null space is {}, but must have {} rows", modes.name(), dimensions(shape),
        unknowns);
  }
}

}  // namespace

void require_guess_fits(const std::optional<Source>& x0, Shape x) {
  if (!x0 || x0->outline().shape == x) return;
  refuse("{}: the initial guess is {}, but must be {}, as the solution is", x0->name(),
      dimensions(x0->outline().shape), dimensions(x));
}

Sources open_sources(const Request& request) {
  Sources sources{open_matrix(request), {}, {}, {}};
  if (request.operand) sources.b = open_source(*request.operand, request);
  if (request.guess) sources.x0 = open_source(*request.guess, request);
  const Shape a = under(request.op, sources.A.outline().shape);
  if (request.modes) {
    sources.modes = open_source(*request.modes, request);
    require_modes_fit(*sources.modes, request.modes_are_coordinates, a.cols);
  }
  const Method method = request.options.method;
  if (a.rows != a.cols && method != Method::automatic && method != Method::lsqr) {
    refuse("{}: the matrix is {}, but {} needs a square one; -ksp_type lsqr takes any",
        request.matrix, dimensions(sources.A.outline().shape), name(method));
  }
  const Shape b = sources.b ? sources.b->outline().shape : Shape{a.rows, 1};
  if (sources.b && b.rows != a.rows) {
    refuse("{}: the right-hand side is {}, but must have {} rows, as {} has", sources.b->name(),
        dimensions(b), a.rows, request.matrix);
  }
  // Without -b, A's file may yet bring any number of columns.
  if (sources.b || (sources.x0 && sources.x0->outline().shape.rows != a.cols)) {
    require_guess_fits(sources.x0, {a.cols, b.cols});
  }
  return sources;
}

}  // namespace sparsa::cli
