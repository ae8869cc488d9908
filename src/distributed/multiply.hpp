// What the off-diagonal blocks add to a product. Every rank calls each of these.
#pragma once

#include "distributed/state.hpp"
#include "multiply/kernels.hpp"

namespace sparsa::detail {

/// z += alpha op(outer) x for whole columns, after `inner` has set z. `outer` is the off-diagonal
/// block, or has its pattern. The messages overlap `inner`.
template <Scalar T>
void add_outer_product(const Distributed<T>& A, const Matrix<T>& outer, Op op,
    const Operands<T>& operands, Index columns, const std::function<void()>& inner);

/// After a plain product with one column, adds to `*dot` what the off-diagonal block gave w^H z.
template <Scalar T>
void add_outer_dot(const Distributed<T>& A, const Number<T>* w, Wide<T>* dot);

}  // namespace sparsa::detail
