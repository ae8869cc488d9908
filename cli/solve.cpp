// sparsa solve A [-b B] [--x0 X0] [--coordinates XYZ] [-o X] [--plot FILE.svg]
#include "command.hpp"
#include "interrupt.hpp"
#include "progress.hpp"
#include "solve_inputs.hpp"
#include "solve_report.hpp"
#include "streams.hpp"
#include "world.hpp"

namespace sparsa::cli {
namespace {

/// The same numbers on any number of ranks.
template <Scalar T>
Vector<T> seeded(const Partition& rows, const Device& device) {
  if (rows.is_in_order()) return random_vector<T>({rows.count(), 1}, device, rows.first());
  const Vector<T> whole =
      random_vector<T>({rows.ranks().rank() == 0 ? rows.total() : 0, 1}, Device::cpu());
  return scatter(rows, &whole, device);
}

/// op(A) x. It is made in CSR, so that the solve plans its own layout and counts that as set-up.
template <Scalar T, class AnyMatrix>
Vector<T> manufactured_side(const AnyMatrix& A, Matrix<T>& block, Op op, const Vector<T>& x) {
  block.set_layout(Layout::csr);
  Vector<T> b(under(op, block.shape()).rows, A.device());
  multiply<T>({A, op}, x, b);
  block.set_layout(Layout::automatic);
  return b;
}

/// The inputs are a rank's own rows. Returns x, and fills `residuals` if they are to be plotted.
template <Scalar T, class AnyMatrix>
std::pair<Report, Vector<T>> solve(const Request& request, const AnyMatrix& A, const Vector<T>& b,
    Inputs<T>& inputs, std::vector<double>& residuals) {
  Options options = request.options;
  if (request.guess) options.initial_guess_nonzero = true;
  options.block_size = inputs.block_size;
  Vector<T> x =
      inputs.x0 ? std::move(*inputs.x0)
                : (request.op == Op::plain ? A.right_vector(b.cols()) : A.left_vector(b.cols()));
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
  if (inputs.near_null) solver.set_near_null_space(*inputs.near_null);
  Report report = solver.solve(b, x);
  return {std::move(report), std::move(x)};
}

/// An x that is no solution is never written, and one that was not tested is called so.
template <Scalar T>
void write_solution(Result& result, const Request& request, const std::string& file,
    const Report& report, const Vector<T>& x) {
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

/// All that follows the solve. x is whole, and is needed only for -o.
template <Scalar T>
void conclude(Result& result, const Request& request, bool has_own_side, const Report& report,
    const Vector<T>* x, const std::vector<double>& residuals) {
  add_report(result, request,
      request.operand.value_or(
          has_own_side ? "the file's own"
                       : fmt::format("{} times a seeded random vector", symbol(request.op))),
      report);
  if (request.output && x != nullptr) write_solution(result, request, *request.output, report, *x);
  if (request.plot) {
    const std::string method = in_words({report.method, report.preconditioner});
    result.add_plot(*request.plot, plot_history(residuals, request.matrix + ": " + method));
  }
}

template <Scalar T>
Result solve_alone(const Request& request, Matrix<T>& A, Inputs<T>& inputs) {
  const bool has_side = inputs.b.has_value();
  const Vector<T> b =
      has_side ? std::move(*inputs.b)
               : manufactured_side(A, A, request.op,
                     random_vector<T>({under(request.op, A.shape()).cols, 1}, A.device()));
  std::vector<double> residuals;
  const auto [report, x] = solve(request, A, b, inputs, residuals);
  Result result = report_on(A, request);
  conclude(result, request, has_side, report, &x, residuals);
  return result;
}

/// Rank 0 has the inputs, whole, and does all writing.
template <Scalar T>
Result solve_across(const Request& request, Inputs<T>& inputs, const Device& device) {
  const Communicator& ranks = request.ranks;
  const auto [has_matrix, has_side, block_size] = from_first<std::array<int, 3>>(
      ranks, {inputs.A.has_value(), inputs.b.has_value(), inputs.block_size});
  inputs.block_size = block_size;
  DistributedMatrix<T> A = has_matrix != 0
                               ? scatter(ranks, inputs.A ? &*inputs.A : nullptr, device, block_size)
                               : generate<T>(ranks, request.matrix, device);
  inputs.A.reset();
  const Partition& rows = request.op == Op::plain ? A.rows() : A.cols();
  const Partition& cols = request.op == Op::plain ? A.cols() : A.rows();
  const auto share_out = [&](const std::optional<Vector<T>>& whole, const Partition& partition) {
    return scatter(partition, whole ? &*whole : nullptr, device);
  };
  const Vector<T> b =
      has_side != 0 ? share_out(inputs.b, rows)
                    : manufactured_side(A, A.diagonal_block(), request.op, seeded<T>(cols, device));
  if (request.guess) inputs.x0 = share_out(inputs.x0, cols);
  if (request.modes) inputs.near_null = share_out(inputs.near_null, cols);

  std::vector<double> residuals;
  const auto [report, own_x] = solve(request, A, b, inputs, residuals);
  const auto x = request.output ? gather(cols, own_x) : std::nullopt;
  Result result = report_on(request, A.shape(), A.nnz(), scalar_name<T>, device);
  result.json["ranks"] = ranks.size();
  result.add_line("ranks", fmt::format("{}; the first has {} rows and {} ghosts", ranks.size(),
                               A.rows().count(), A.ghosts().size()));
  result.exit = report.converged() ? Exit::done : Exit::not_converged;
  ranks.together([&] {
    if (ranks.rank() == 0)
      conclude(result, request, has_side != 0, report, x ? &*x : nullptr, residuals);
  });
  return result;
}

}  // namespace

Result run_solve(const Request& request) {
  const Communicator& ranks = request.ranks;
  std::optional<Sources> from;
  ranks.together([&] {
    if (ranks.rank() == 0) from = open_sources(request);
  });
  const Shape shape = from_first(ranks, from ? from->A.outline().shape : Shape{});
  const Device device = device_for(request, shape);
  std::array<char, 8> scalar{};
  if (from) scalar_for(request, from->outlines()).copy(scalar.data(), scalar.size() - 1);
  return with_scalar(from_first(ranks, scalar).data(), [&]<Scalar T>(T) {
    Inputs<T> inputs;
    ranks.together([&] {
      if (from)
        inputs =
            load_inputs<T>(std::move(*from), request, ranks.is_alone() ? device : Device::cpu());
    });
    if (ranks.is_alone() && inputs.A) return solve_alone(request, *inputs.A, inputs);
    return solve_across(request, inputs, device);
  });
}

}  // namespace sparsa::cli
