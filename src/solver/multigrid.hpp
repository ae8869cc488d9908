// Multigrid as a preconditioner: when to build, when to refresh, and in which precision to cycle.
#pragma once

#include "solver/preconditioning.hpp"

namespace sparsa::detail {

/// `modes` is the near-null space of A, or null. It must outlive the result.
template <Scalar T>
[[nodiscard]] std::unique_ptr<Preconditioning<T>> multigrid_preconditioning(
    const Matrix<T>& A, Op op, const Vector<T>* modes, const Options& options);

}  // namespace sparsa::detail
