// The Krylov methods, each in the file of its name.
#pragma once

#include <functional>

#include "krylov/workspace.hpp"
#include "sparsa/options.hpp"

namespace sparsa::detail {

/// Solves A x = r from x = 0, with r in the workspace, which it may overwrite.
template <Scalar T>
struct KrylovMethod {
  using Part = std::function<void(const Workspace<T>&)>;

  int vectors;         ///< Work vectors besides x and r.
  int preconditioned;  ///< Further ones for the results of a general preconditioner.

  // These three only queue work. A loop may record `step`, and no other.
  Part start;
  Part step;
  Part form_x{};  ///< For a method whose steps do not. It may be called after any of them.

  Part study{};  ///< Looks at a new matrix or preconditioner.
};

template <Scalar T>
[[nodiscard]] KrylovMethod<T> cg();

/// For complex scalars only.
template <Scalar T>
[[nodiscard]] KrylovMethod<T> symmetric_cg();

template <Scalar T>
[[nodiscard]] KrylovMethod<T> bicg();

template <Scalar T>
[[nodiscard]] KrylovMethod<T> bcgs();

/// Whether the preconditioner is the same linear map at every step.
enum class Flexibility : std::uint8_t { fixed, flexible };

template <Scalar T>
[[nodiscard]] KrylovMethod<T> gmres(const Device& device, const Communicator& ranks, Shape vectors,
    const GmresOptions& options, Flexibility flexibility);

template <Scalar T>
[[nodiscard]] KrylovMethod<T> minres();

template <Scalar T>
[[nodiscard]] KrylovMethod<T> tfqmr();

template <Scalar T>
[[nodiscard]] KrylovMethod<T> lsqr();

/// Estimates the interval if it is not given.
template <Scalar T>
[[nodiscard]] KrylovMethod<T> chebyshev(std::optional<Interval> eigenvalues);

template <Scalar T>
[[nodiscard]] KrylovMethod<T> richardson(double scale);

template <Scalar T>
[[nodiscard]] KrylovMethod<T> preonly();

}  // namespace sparsa::detail
