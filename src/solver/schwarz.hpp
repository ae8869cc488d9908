// Preconditioners across ranks: block Jacobi and additive Schwarz, over any local one.
#pragma once

#include "solver/preconditioning.hpp"

namespace sparsa::detail {

/// The options of a block's own preconditioner: `sub` in place of `bjacobi` or `asm`.
[[nodiscard]] Options for_one_block(Options options);

/// `lu` and `cholesky` take the whole matrix on every rank, `asm` some overlap, and the rest a
/// rank's diagonal block. The origin must have a `whole`.
template <Scalar T>
[[nodiscard]] std::unique_ptr<Preconditioning<T>> schwarz_preconditioning(
    const Origin<T>& origin, const Options& options);

}  // namespace sparsa::detail
