// The model problems, for sizes that have been checked.
#pragma once

#include "sparsa/communicator.hpp"
#include "sparsa/matrix.hpp"

namespace sparsa::detail {

struct Size {
  Index n = 0;       ///< Nodes along an axis; for R-MAT, the logarithm of the rows.
  Index edges = 0;   ///< A row; R-MAT only.
  Standing share{};  ///< Which run of a grid's rows to build, with all the columns.
};

template <Scalar T>
Matrix<T> diffusion2d(Size size, const Device& device);

template <Scalar T>
Matrix<T> diffusion3d(Size size, const Device& device);

template <Scalar T>
Matrix<T> convection3d(Size size, const Device& device);

template <Scalar T>
Matrix<T> anisotropic3d(Size size, const Device& device);

template <Scalar T>
Matrix<T> jumps3d(Size size, const Device& device);

template <Scalar T>
Matrix<T> diffusion27(Size size, const Device& device);

/// A real T gets the real part.
template <Scalar T>
Matrix<T> helmholtz3d(Size size, const Device& device);

template <Scalar T>
Matrix<T> elasticity3d(Size size, const Device& device);

template <Scalar T>
Matrix<T> rmat(Size size, const Device& device);

}  // namespace sparsa::detail
