// The preconditioners, behind one interface.
#pragma once

#include "krylov/operator.hpp"
#include "sparsa/distributed.hpp"
#include "sparsa/report.hpp"

namespace sparsa::detail {

/// What a solver asks of its preconditioner before a solve.
struct Occasion {
  bool has_new_values;  ///< Not if the preconditioner is to be kept.
  bool needs_adjoint;
  Index columns;
  double matrix_norm;
};

/// Approximates the inverse of op(A), where op is plain or the adjoint.
template <Scalar T>
class Preconditioning {
 public:
  Preconditioning() = default;
  Preconditioning(const Preconditioning&) = delete;
  Preconditioning& operator=(const Preconditioning&) = delete;
  virtual ~Preconditioning() = default;

  /// Returns whether it now uses other memory, so that a recorded loop is void. Throws ZeroPivot.
  virtual bool set_up(const Occasion& occasion) = 0;

  // It is one or the other.
  [[nodiscard]] virtual Scaling<T> scaling() const { return {}; }
  [[nodiscard]] virtual const Operator<T>* general() const { return nullptr; }

  /// Whether it works in a lower precision than the method, and so is linear only to that.
  [[nodiscard]] virtual bool is_rounded() const { return false; }

  /// Is told how each solve went. Returns whether, set up again, it may win one that failed.
  virtual bool reconsider(const Outcome& /*outcome*/) { return false; }

  /// Lines for `-ksp_view` on what the set-up has made.
  [[nodiscard]] virtual std::string description() const { return {}; }
};

[[nodiscard]] inline bool is_complete(Preconditioner preconditioner) {
  return preconditioner == Preconditioner::lu || preconditioner == Preconditioner::cholesky;
}

/// What a preconditioner of op(matrix) is built from. What the pointers reach must outlive it.
template <Scalar T>
struct Origin {
  const Matrix<T>& matrix;
  Op op;
  const Vector<T>* modes;                 ///< The near-null space, or null.
  const Distributed<T>* whole = nullptr;  ///< If `matrix` is its diagonal block.
};

/// One that a rank applies by itself, for `options.method`.
template <Scalar T>
[[nodiscard]] std::unique_ptr<Preconditioning<T>> make_preconditioning(
    const Origin<T>& origin, const Options& options);

template <Scalar T>
[[nodiscard]] std::unique_ptr<Preconditioning<T>> no_preconditioning(
    const Device& device, Offset unknowns, Method method);

/// It must outlive the result.
template <Scalar T>
[[nodiscard]] std::unique_ptr<Preconditioning<T>> given_preconditioning(const Operator<T>& M);

}  // namespace sparsa::detail
