// The solver, and its calls back into Python.
#include "sparsa/solver.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "array.hpp"
#include "operators.hpp"

namespace sparsa::python {
namespace {

using Words = std::vector<std::string>;

/// One of a solver's own vectors, for the length of a callback. Python only copies from or to it,
/// so no array of the caller's ever points into a solver.
struct LentSource {
  std::function<void(const Output&)> copy;
};

template <Scalar T>
LentSource lend_source(const Vector<T>& x) {
  return {[&x](const Output& to) { x.copy_to(Block(to, x.device()).by_columns().items<T>()); }};
}

struct LentTarget {
  std::function<void(const Input&)> copy;
};

template <Scalar T>
LentTarget lend_target(Vector<T>& y) {
  return {[&y](const Input& from) { y.copy_from(Block(from, y.device()).items<const T>()); }};
}

/// It holds a Python object only during a solve, so it is never part of a reference cycle.
class AnySolver : public std::enable_shared_from_this<AnySolver> {
 public:
  AnySolver(const AnyMatrix& matrix, const Words& words, bool watches)
      : options_(hooked(options_from(words), watches)),
        device_(matrix.visit([](auto A) { return A.matrix.device(); })),
        shape_(matrix.visit([](auto A) { return A.shape(); })),
        solver_(matrix.visit(
            [&]<Scalar T>(MatrixView<T> A) -> Any<Solver> { return Solver<T>(A, options_); })) {}

  /// For a matrix that the callbacks apply.
  AnySolver(Shape shape, ScalarType type, int ordinal, const Words& words, bool watches)
      : options_(hooked(options_from(words), watches)),
        device_(device_numbered(ordinal)),
        shape_(shape),
        solver_(with_scalar(type, [&]<Scalar T>(T) -> Any<Solver> {
          return Solver<T>(calling<T>("multiply", shape), options_);
        })) {}

  void precondition_with_matrix(const AnyMatrix& P) {
    use([&]<Scalar T>(Solver<T>& solver) { solver.precondition_with(P.view<T>().matrix); });
  }

  void precondition_with_callbacks() {
    use([&]<Scalar T>(Solver<T>& solver) {
      solver.precondition_with(calling<T>("precondition", {shape_.cols, shape_.cols}));
    });
  }

  void precondition_with(const AnyOperator& M, const AnyOperator* adjoint) {
    use([&]<Scalar T>(Solver<T>& solver) {
      auto map = std::get<LinearOperator<T>>(M.held);
      if (adjoint != nullptr) map.apply_adjoint = std::get<LinearOperator<T>>(adjoint->held).apply;
      solver.precondition_with(std::move(map));
    });
  }

  void reuse_preconditioner(bool reuse) {
    use([&](auto& solver) { solver.reuse_preconditioner(reuse); });
  }

  void set_null_space(const Input& basis) {
    use([&]<Scalar T>(Solver<T>& solver) { solver.set_null_space(columns(basis).read<T>()); });
  }

  void set_near_null_space(const Input& modes) {
    use([&]<Scalar T>(Solver<T>& solver) { solver.set_near_null_space(columns(modes).read<T>()); });
  }

  Report solve(const Input& b, const Output& x, bool is_guess, std::optional<double> rtol,
      nb::handle callbacks) {
    Report report;
    use([&]<Scalar T>(Solver<T>& solver) {
      callbacks_ = callbacks;
      solver.initial_guess_nonzero(is_guess);
      const auto work = [&](Vector<T>& out) {
        report = solver.solve(columns(b).read<T>(), out, rtol);
      };
      is_guess ? columns(x).update<T>(work) : columns(x).write<T>(work);
    });
    return report;
  }

  /// The preconditioner of a solver without callbacks.
  AnyOperator as_operator() {
    return std::visit(
        [&]<Scalar T>(Solver<T>& solver) -> AnyOperator {
          const auto apply = [&solver, self = shared_from_this()](
                                 const Vector<T>& b, Vector<T>& x) {
            const Turn turn(*self);
            solver.precondition(b, x);
          };
          return {LinearOperator<T>{.shape = {shape_.cols, shape_.rows},
              .device = device_,
              .apply = apply,
              .takes_blocks = true}};
        },
        solver_);
  }

 private:
  /// Threads take turns, without the GIL.
  class Turn {
   public:
    explicit Turn(AnySolver& solver) : solver_(solver) {
      if (solver.user_ == std::this_thread::get_id())
        fail("a solver cannot be used from its own callback");
      solver.mutex_.lock();
      solver.user_ = std::this_thread::get_id();
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      solver_.user_ = std::thread::id();
      solver_.mutex_.unlock();
    }

   private:
    AnySolver& solver_;
  };

  template <class Work>
  void use(const Work& work) {
    const Turn turn(*this);
    std::visit(work, solver_);
  }

  template <class Array>
  [[nodiscard]] Block columns(const Array& array) const {
    return Block(array, device_).by_columns();
  }

  template <Scalar T>
  LinearOperator<T> calling(const char* method, Shape shape) {
    const auto call = [this, method](bool is_adjoint) {
      return [this, method, is_adjoint](const Vector<T>& x, Vector<T>& y) {
        const HeldGil gil;
        callbacks_.attr(method)(lend_source(x), lend_target(y), is_adjoint);
      };
    };
    return {shape, device_, call(false), call(true)};
  }

  void copy_solution(const Output& to) const {
    std::visit(
        [&]<Scalar T>(const Solver<T>& solver) {
          columns(to).write<T>([&](Vector<T>& out) { solver.current_solution(out); });
        },
        solver_);
  }

  Options hooked(Options options, bool watches) {
    options.on_progress = [](const Step& step) {
      if (step.iteration > 0) check_signals();  // A short solve need not wait for the GIL.
      return Next::go_on;
    };
    if (!watches) return options;
    options.on_step = [this](const Step& step) {
      const HeldGil gil;
      callbacks_.attr("on_step")(step.iteration, step.residual_norm, step.relative_residual,
          LentSource{[this](const Output& to) { copy_solution(to); }});
      return Next::go_on;
    };
    return options;
  }

  Options options_;
  Device device_;
  Shape shape_;
  Any<Solver> solver_;
  nb::handle callbacks_;
  std::mutex mutex_;
  std::atomic<std::thread::id> user_;
};

/// Returns make(the fields of sparsa.Outcome).
template <class Make>
nb::object with_fields(const Outcome& outcome, const Make& make) {
  return make(outcome.converged(), name(outcome.reason), outcome.iterations,
      outcome.relative_residual, outcome.backward_error);
}

/// Returns the fields of sparsa.Report.
nb::object solve(AnySolver& solver, bool is_guess, std::optional<double> rtol, nb::handle callbacks,
    const Input& b, const Output& x) {
  const Report report = [&] {
    const ReleasedGil without_gil;
    return solver.solve(b, x, is_guess, rtol, callbacks);
  }();
  nb::list columns;
  for (const Outcome& column : report.columns)
    columns.append(with_fields(column, nb::module_::import_("sparsa").attr("Outcome")));
  return with_fields(report, [&](auto... outcome) {
    return nb::make_tuple(outcome..., columns, name(report.method), name(report.preconditioner),
        report.setup_seconds, report.solve_seconds,
        report.failure.empty() ? explain(report.reason) : report.failure);
  });
}

void copy_rigid_body_modes(int ordinal, const Input& coordinates, const Output& out) {
  const Device& device = device_numbered(ordinal);
  rigid_body_modes(Block(coordinates, device).by_columns().read<double>())
      .copy_to(Block(out, device).by_columns().items<double>());
}

}  // namespace

void bind_solver(nb::module_& module) {
  const WithoutGil without_gil;
  nb::class_<LentSource>(module, "Source")
      .def("copy_to", [](const LentSource& x, const Output& to) { x.copy(to); }, without_gil);
  nb::class_<LentTarget>(module, "Target")
      .def("copy_from", [](const LentTarget& y, const Input& from) { y.copy(from); }, without_gil);
  nb::class_<AnySolver>(module, "Solver")
      .def("precondition_with_matrix", &AnySolver::precondition_with_matrix, without_gil)
      .def("precondition_with_callbacks", &AnySolver::precondition_with_callbacks, without_gil)
      .def("precondition_with", &AnySolver::precondition_with, nb::arg(), nb::arg().none(),
          without_gil)
      .def("reuse_preconditioner", &AnySolver::reuse_preconditioner, without_gil)
      .def("set_null_space", &AnySolver::set_null_space, without_gil)
      .def("set_near_null_space", &AnySolver::set_near_null_space, without_gil)
      .def("as_operator", &AnySolver::as_operator)
      .def("solve", solve, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());

  module.def("copy_rigid_body_modes", copy_rigid_body_modes, without_gil);
  module.def(
      "matrix_solver",
      [](const AnyMatrix& A, const Words& words, bool watches) {
        return std::make_shared<AnySolver>(A, words, watches);
      },
      without_gil);
  module.def(
      "callback_solver",
      [](std::pair<Offset, Offset> shape, ScalarType type, int ordinal, const Words& words,
          bool watches) {
        return std::make_shared<AnySolver>(
            Shape{shape.first, shape.second}, type, ordinal, words, watches);
      },
      without_gil);
}

}  // namespace sparsa::python
