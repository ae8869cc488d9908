// Solving A x = b.
#pragma once

#include <memory>
#include <optional>

#include "sparsa/distributed.hpp"
#include "sparsa/matrix.hpp"
#include "sparsa/operator.hpp"
#include "sparsa/report.hpp"

namespace sparsa {

/// What a solver with no options starts with.
template <Scalar T>
[[nodiscard]] Choice default_choice(const Matrix<T>& A);

/// The translations and rotations of nodes with 1, 2 or 3 coordinates, one node a row, for unknowns
/// that are numbered node by node.
template <Scalar T>
[[nodiscard]] Vector<T> rigid_body_modes(const Vector<T>& coordinates);

/// Solves with one matrix, which it keeps alive and whose value changes it follows. It owns its
/// workspace, so a repeated solve allocates nothing. One thread uses it at a time.
template <Scalar T>
class Solver {
 public:
  explicit Solver(MatrixView<T> A, const Options& options = {});

  /// Every rank makes each call, with the same options and its own rows of each vector, and gets
  /// the same report. Rank 0 prints.
  explicit Solver(DistributedView<T> A, const Options& options = {});

  /// Matrix-free. The operator may change between solves.
  explicit Solver(LinearOperator<T> A, const Options& options = {});

  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  /// Builds the preconditioner from P in place of A's entries, transposing it if the system is.
  void precondition_with(const Matrix<T>& P);
  void precondition_with(const DistributedMatrix<T>& P);

  /// M approximates the inverse of the system's matrix. It replaces `Options::preconditioner`.
  void precondition_with(LinearOperator<T> M);

  /// Changes `Options::reuse_preconditioner`. Turned off, the next solve takes the current values.
  void reuse_preconditioner(bool reuse);

  /// Changes `Options::initial_guess_nonzero`.
  void initial_guess_nonzero(bool starts_from_x);

  /// The columns of `basis` span what the system's matrix maps to zero, and the solver keeps them
  /// out of its corrections. Those of `left` do so for its adjoint, and that part of b is set
  /// aside, since no x can match it. Without `left`, `basis` serves if it can.
  void set_null_space(const Vector<T>& basis);
  void set_null_space(const Vector<T>& basis, const Vector<T>& left);

  /// Tells multigrid which columns the matrix maps to nearly zero, such as `rigid_body_modes`. By
  /// default they are a constant for each unknown of a node.
  void set_near_null_space(const Vector<T>& columns);

  /// Solves for every column of b. `rtol` replaces the one in the options for this call.
  Report solve(const Vector<T>& b, Vector<T>& x, std::optional<double> rtol = {});

  /// Inside `on_step` or `on_progress`: forms the solution as it stands, in another vector like x.
  /// Across ranks, all must call it.
  void current_solution(Vector<T>& out) const;

  /// y = M x, for the preconditioner that a solve would start with, and with no residual. It builds
  /// or refreshes M if need be, and throws if that fails.
  void precondition(const Vector<T>& x, Vector<T>& y);

 private:
  class State;
  std::unique_ptr<State> state_;
};

template <Scalar T>
Solver(const Matrix<T>&, const Options& = {}) -> Solver<T>;
template <Scalar T>
Solver(const DistributedMatrix<T>&, const Options& = {}) -> Solver<T>;

}  // namespace sparsa
