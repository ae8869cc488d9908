// Runs any method in the rounds that verdict.hpp describes.
#pragma once

#include <optional>

#include "krylov/compositions.hpp"
#include "krylov/method.hpp"
#include "krylov/residual.hpp"

namespace sparsa::detail {

/// What a driver solves with. It must outlive the driver, at the same addresses.
template <Scalar T>
struct System {
  Device device;
  Communicator ranks;
  Shape shape;  ///< Of this rank's part.
  const Operator<T>* A;
  OwnEntries<T> entries;  ///< Null, like the weights, for a matrix-free A.
  const Real<T>* weights;

  Scaling<T> M{};
  const Operator<T>* general = nullptr;
  bool is_preconditioned_on_left = false;
  bool is_least_squares = false;

  // Orthonormal columns, or null.
  const Vector<T>* null_space;
  const Vector<T>* left_null_space;
};

template <Scalar T>
class Driver;

/// Is shown a solve at its start, and then after each step or about every `loop_slice`.
template <Scalar T>
class Observer {
 public:
  [[nodiscard]] virtual bool watches_each_step() const = 0;
  [[nodiscard]] virtual Next observe(const Driver<T>& driver, const Request<T>& request) = 0;

 protected:
  ~Observer() = default;
};

/// Owns the workspace for a fixed number of right-hand sides. Its loop touches nothing of the
/// caller's, so one recording serves every solve.
template <Scalar T>
class Driver {
 public:
  Driver(System<T> system, KrylovMethod<T> method, Index columns);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  /// Call this whenever the matrix or the preconditioner has new values.
  void study() const;

  void solve(const Request<T>& request, Observer<T>& observer);

  /// As the host last saw them.
  [[nodiscard]] std::span<const AnyColumn> columns() const { return seen_; }

  // For observers.
  [[nodiscard]] const System<T>& system() const { return system_; }
  [[nodiscard]] const Operator<T>& preconditioner() const { return *preconditioner_; }

  /// The corrections of the rounds under way, each in its round's unit.
  [[nodiscard]] const Number<T>* corrections() const;

 private:
  Workspace<T> arrange(Index columns);
  [[nodiscard]] Recording recording() const;
  void record();
  void give_verdict(const Residual<T>& residual);

  /// Brings the columns to the host, and says whether any is running.
  bool any_running();
  Next iterate(const Request<T>& request, Observer<T>& observer);

  System<T> system_;
  KrylovMethod<T> method_;
  Buffer<Number<T>> vectors_;
  Buffer<AnyColumn> columns_;
  std::vector<AnyColumn> seen_;

  DiagonalOperator<T> diagonal_;
  std::optional<Projector<T>> projector_;
  std::optional<Projector<T>> left_projector_;
  std::optional<Composition<T>> projected_preconditioner_;
  std::optional<Composition<T>> preconditioned_matrix_;
  const Operator<T>* preconditioner_ = nullptr;  ///< All of it.

  Workspace<T> space_;
  Loop loop_;
  bool has_started_ = false;  ///< Whether a round is under way.
};

}  // namespace sparsa::detail
