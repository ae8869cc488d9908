// sparsa solve A [-b B] [--x0 X0] [--coordinates XYZ] [-o X] [--plot FILE.svg]
#include "command.hpp"
#include "interrupt.hpp"
#include "progress.hpp"
#include "solve_report.hpp"
#include "streams.hpp"

namespace sparsa::cli {
namespace {

struct Sources {
  Source A;
  std::optional<Source> b;
  std::optional<Source> x0;
  std::optional<Source> modes;

  [[nodiscard]] std::vector<Outline> outlines() const {
    std::vector<Outline> all{A.outline()};
    if (b) all.push_back(b->outline());
    if (x0) all.push_back(x0->outline());
    if (modes && modes->outline().field == Field::complex) all.push_back(modes->outline());
    return all;
  }
};

void require_guess_fits(const std::optional<Source>& x0, Shape x) {
  if (!x0 || x0->outline().shape == x) return;
  refuse("{}: the initial guess is {}, but must be {}, as the solution is", x0->name(),
      dimensions(x0->outline().shape), dimensions(x));
}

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

/// Checks the sizes from the headers, before any entry is read.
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

/// Made in CSR, so that the solve plans its own layout and counts that as set-up.
template <Scalar T>
Vector<T> manufactured_side(Matrix<T>& A, Op op) {
  const Layout layout = A.layout();
  A.set_layout(Layout::csr);
  const Shape shape = under(op, A.shape());
  Vector<T> b(shape.rows, A.device());
  multiply<T>({A, op}, random_vector<T>({shape.cols, 1}, A.device()), b);
  A.set_layout(layout);
  return b;
}

/// Fills `residuals` if they are to be plotted.
template <Scalar T>
Report solve(const Request& request, const Matrix<T>& A, const Vector<T>& b, Vector<T>& x,
    std::optional<Source>& modes, std::vector<double>& residuals) {
  Options options = request.options;
  if (request.guess) options.initial_guess_nonzero = true;
  std::optional<Vector<T>> near_null;
  if (modes) near_null = load_vector<T>(std::move(*modes), A.device());
  if (near_null && request.modes_are_coordinates) {
    if (options.block_size == 1) options.block_size = near_null->cols();
    near_null = rigid_body_modes(*near_null);
  }
  ProgressLine line;
  const bool prints_steps = options.monitor || options.monitor_true_residual;
  options.on_progress = [&](const Step& step) {
    if (line.due() && !prints_steps && step.iteration > 0) {
      line.show(fmt::format("iteration {}, residual {:.2e}, {:.0f} iterations a second",
          step.iteration, step.relative_residual, step.iteration / step.seconds));
    }
    return was_interrupted() ? Next::stop : Next::go_on;
  };
  if (request.plot) {
    options.on_step = [&](const Step& step) {
      residuals.push_back(step.relative_residual);
      return Next::go_on;
    };
  }
  // The solver's monitors print to standard output.
  std::optional<Diversion> diversion;
  if (request.json || output_is_stdout(request)) diversion.emplace();
  const Interruptible interruptible;
  Solver<T> solver({A, request.op}, options);
  if (near_null) solver.set_near_null_space(*near_null);
  return solver.solve(b, x);
}

/// An x that is no solution is never written, and one that was not tested is called so.
template <Scalar T>
void write_solution(
    Result& result, const Request& request, const Report& report, const Vector<T>& x) {
  if (!request.output) return;
  const std::string& file = *request.output;
  if (!report.converged()) {
    result.json["output"] = nullptr;
    result.add_line(
        "written", fmt::format("nothing: x is no solution, so {} is left as it was", file));
    result.warning = fmt::format("the solve did not converge, so {} was not written", file);
    return;
  }
  write_vector(file, x, request.writing);
  result.add_output(file);
  if (report.reason == Reason::converged_its) {
    result.warning = fmt::format(
        "{} holds x after fixed work with no test of convergence; its relative residual is {:.2e}",
        file, report.relative_residual);
  }
}

}  // namespace

Result run_solve(const Request& request) {
  Sources from = open_sources(request);
  const Device device = device_for(request, from.A.outline().shape);
  return with_scalar(request, from.outlines(), [&]<Scalar T>(T) {
    auto [A, given] = from.b ? System<T>{load_matrix<T>(std::move(from.A), device), {}}
                             : load_system<T>(std::move(from.A), device);
    if (from.b) given = load_vector<T>(std::move(*from.b), device);
    A.set_layout(request.options.layout.value_or(Layout::automatic));
    const std::string side = request.operand.value_or(
        given ? "the file's own"
              : fmt::format("{} times a seeded random vector", symbol(request.op)));
    const Vector<T> b = given ? std::move(*given) : manufactured_side(A, request.op);
    const Shape unknowns{under(request.op, A.shape()).cols, b.cols()};
    require_guess_fits(from.x0, unknowns);
    Vector<T> x =
        from.x0 ? load_vector<T>(std::move(*from.x0), device) : Vector<T>(unknowns, device);
    std::vector<double> residuals;
    const Report report = solve(request, A, b, x, from.modes, residuals);

    Result result = report_on(A, request);
    add_report(result, request, side, report);
    write_solution(result, request, report, x);
    if (request.plot) {
      const std::string method = in_words({report.method, report.preconditioner});
      result.add_plot(*request.plot, plot_history(residuals, request.matrix + ": " + method));
    }
    return result;
  });
}

}  // namespace sparsa::cli
