#include "distributed/multiply.hpp"

#include "backend/columns.hpp"
#include "matrix/checks.hpp"
#include "matrix/entries.hpp"
#include "multiply/plan.hpp"

namespace sparsa {
namespace detail {

template <Scalar T>
void add_outer_product(const Distributed<T>& A, const Matrix<T>& outer, Op op,
    const Operands<T>& operands, Index columns, const std::function<void()>& inner) {
  const auto plan = Plan<T>::of(*outer.state(), op);
  Number<T>* ghosts = A.halo.ghosts(columns);
  const Steps of_ghosts{columns, 1};
  const Steps of_rows{1, outer.rows()};
  if (op == Op::plain) {
    A.halo.fetch(operands.x, columns, inner);
    plan->apply({{ghosts, operands.z, operands.alpha, 1, operands.z}, columns, of_ghosts, of_rows});
  } else {
    plan->apply({{operands.x, ghosts, operands.alpha}, columns, of_rows, of_ghosts});
    A.halo.add_back(operands.z, columns, inner);
  }
}

template <Scalar T>
void add_outer_dot(const Distributed<T>& A, const Number<T>* w, Wide<T>* dot) {
  const CsrView<Number<T>> outer = entries_of(A.off_diagonal);
  const Index* row = A.outer_rows.data();
  const Number<T>* ghost = A.halo.ghosts(1);
  const auto term = SPARSA_KERNEL((Cell e, const Running&),
      { return dot_term(w[row[e.row]], outer.values[e.row] * ghost[outer.columns[e.row]]); });
  Columns<Running>{A.device(), outer.nnz, A.running.span()}.reduce(
      term, SPARSA_KERNEL((Running&, Wide<T> sum), { *dot += sum; }));
}

SPARSA_INSTANTIATE(add_outer_product);
SPARSA_INSTANTIATE(add_outer_dot);

}  // namespace detail

using namespace detail;

template <Scalar T>
void multiply(
    Given<T> alpha, Given<DistributedView<T>> A, const Vector<T>& x, Given<T> beta, Vector<T>& y) {
  const Distributed<T>& whole = *A.matrix.state();
  const MatrixView<T> inner(whole.diagonal, A.op);
  in_step(whole.ranks(), [&] {
    require_not_capturing(whole.device(), "a distributed multiply");
    require_fit(x, {inner.shape().cols, x.cols()}, whole.device(), "multiply", "x");
    require_fit(y, {inner.shape().rows, x.cols()}, whole.device(), "multiply", "y");
    require_apart(x, y, "multiply", "x and the result");
    const auto in = x.read(Side::device);
    const auto out = beta != T{} ? y.update(Side::device) : y.write(Side::device);
    add_outer_product(whole, whole.off_diagonal, A.op, {numbers(in), numbers(out), number(alpha)},
        x.cols(), [&] { multiply<T>(alpha, inner, x, beta, y); });
  });
}

#define SPARSA_INSTANTIATE_MULTIPLY(T) \
  template void multiply(T, DistributedView<T>, const Vector<T>&, T, Vector<T>&)
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_MULTIPLY);

}  // namespace sparsa
