#pragma once

#include "distributed/multiply.hpp"
#include "krylov/operator.hpp"

namespace sparsa::detail {

/// A distributed matrix, or its adjoint, as an operator. Its dot products cover a rank's own rows.
template <Scalar T>
class DistributedOperator final : public Operator<T> {
 public:
  /// `inner` is `system` of the diagonal block. It and A outlive this.
  DistributedOperator(const Distributed<T>& A, Op system, const Operator<T>& inner)
      : whole_(A), system_(system), inner_(inner) {}

  bool apply(Op op, const Number<T>* x, Number<T>* y, Index columns,
      const FusedDot<T>& dot) const override {
    const Op of_matrix = op == system_ ? Op::plain : Op::adjoint;
    bool is_fused = false;
    const auto inner = [&] {
      is_fused = inner_.apply(op, x, y, columns, of_matrix == Op::plain ? dot : FusedDot<T>{});
    };
    add_outer_product<T>(whole_, whole_.off_diagonal, of_matrix, {x, y}, columns, std::cref(inner));
    if (is_fused) add_outer_dot(whole_, dot.w, dot.results.first);
    return is_fused;
  }

 private:
  const Distributed<T>& whole_;
  Op system_;
  const Operator<T>& inner_;
};

}  // namespace sparsa::detail
