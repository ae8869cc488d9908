// The caller's own matrix or preconditioner, as a function.
#pragma once

#include <functional>

#include "sparsa/communicator.hpp"
#include "sparsa/vector.hpp"

namespace sparsa {

/// The functions get the solver's own memory, which they may open on the host or on the device, but
/// not keep. They must set every item of y, and what they throw comes out of `solve`.
template <Scalar T>
struct LinearOperator {
  using Apply = std::function<void(const Vector<T>& x, Vector<T>& y)>;

  Shape shape;
  Device device;
  Apply apply;            ///< y = A x
  Apply apply_adjoint{};  ///< y = A^H x, for BiCG and LSQR.

  bool is_hermitian = false;  ///< Then `apply` serves as the adjoint too.
  bool takes_blocks = false;  ///< Otherwise each call has one column.

  /// The functions only queue work on `device.stream()`, the same at every call, and after their
  /// first call neither allocate nor wait. A GPU then repeats them in a graph, with no trip to the
  /// host.
  bool is_capturable = false;

  /// With several, `shape`, x and y are this rank's part, and every rank is called in step.
  Communicator ranks{};
};

}  // namespace sparsa
