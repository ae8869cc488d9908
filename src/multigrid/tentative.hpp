// The prolongator before smoothing, which has the near-null vectors exactly in its range.
#pragma once

#include "matrix/transpose.hpp"
#include "multigrid/aggregates.hpp"
#include "multigrid/level.hpp"

namespace sparsa::detail {

/// For each unknown of a node, the vector that is 1 there and 0 at the others.
template <Scalar T>
[[nodiscard]] Vector<T> constant_modes(Offset rows, int block, const Device& device);

/// modes = P coarse_modes, by a QR factorisation on each aggregate. Where an aggregate is too small
/// to tell the modes apart, P has columns of zeros.
template <Scalar T>
struct Tentative {
  Tentative(const Aggregates& aggregates, int block, int modes);

  void refresh(const Level<T>& level, const Vector<T>& modes);

  Matrix<T> P;
  Transposition transposition;
  Matrix<T> R;  ///< The adjoint of P.
  Vector<T> coarse_modes;
};

}  // namespace sparsa::detail
