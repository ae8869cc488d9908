#include "solver/preconditioning.hpp"

#include "backend/patterns.hpp"
#include "factor/block_inverse.hpp"
#include "factor/factor_state.hpp"
#include "krylov/row_scales.hpp"
#include "matrix/entries.hpp"
#include "multiply/plan.hpp"
#include "solver/multigrid.hpp"

namespace sparsa::detail {
namespace {

/// For a matrix so large or small that squares would leave the range, a power of two instead, which
/// changes no iterate of a method that takes its steps from dot products.
template <Scalar T>
class Identity final : public Preconditioning<T> {
 public:
  Identity(const Device& device, Offset unknowns, Method method)
      : may_scale_(method != Method::richardson && method != Method::chebyshev &&
                   method != Method::preonly),
        unknowns_(unknowns),
        entries_(device) {}

  bool set_up(const Occasion& occasion) override {
    constexpr int most = std::numeric_limits<Real<T>>::max_exponent;
    const int power = std::isnormal(occasion.matrix_norm) ? std::ilogb(occasion.matrix_norm) : 0;
    const int wanted = may_scale_ && std::abs(power) > most / 8 ? std::max(power, 1 - most) : 0;
    if (std::exchange(power_, wanted) == wanted) return false;
    entries_ = Buffer<Number<T>>(entries_.device(), power_ != 0 ? unknowns_ : 0);
    Vector<T> all = as_vector<T>(entries_.data(), {entries_.size(), 1}, entries_.device());
    fill(all, std::ldexp(Real<T>{1}, -power_));
    return true;
  }

  [[nodiscard]] Scaling<T> scaling() const override { return {entries_.data()}; }

 private:
  bool may_scale_;
  Offset unknowns_;
  int power_ = 0;
  Buffer<Number<T>> entries_;
};

/// For MINRES, which needs a positive one, it takes the diagonal's magnitudes; and for LSQR the
/// norms of the columns, which is Jacobi for the normal equations.
template <Scalar T>
class Jacobi final : public Preconditioning<T> {
 public:
  Jacobi(const Origin<T>& origin, Method method)
      : matrix_(origin.matrix.state()),
        whole_(origin.whole),
        op_(origin.op),
        method_(method),
        inverse_(matrix_.device(), MatrixView(matrix_, op_).shape().cols) {}

  bool set_up(const Occasion& occasion) override {
    if (!occasion.has_new_values) return false;
    if (method_ == Method::lsqr) {
      const Op adjoint = adjoint_of(op_);
      const CsrView<Number<T>> columns = entries_of(matrix_, adjoint);
      invert_row_norms<T>({&columns, whole_, adjoint}, inverse_);
    } else {
      const DiagonalPart part = op_ == Op::plain ? DiagonalPart::value : DiagonalPart::conjugate;
      invert_diagonal<T>(entries_of(matrix_, Op::plain),
          method_ == Method::minres ? DiagonalPart::magnitude : part, inverse_);
    }
    return false;
  }

  [[nodiscard]] Scaling<T> scaling() const override { return {inverse_.data()}; }

 private:
  Matrix<T> matrix_;
  const Distributed<T>* whole_;
  Op op_;
  Method method_;
  Buffer<Number<T>> inverse_;
};

template <Scalar T>
class Shell final : public Preconditioning<T> {
 public:
  explicit Shell(const Operator<T>& M) : map_(M) {}

  bool set_up(const Occasion& /*occasion*/) override { return false; }
  [[nodiscard]] const Operator<T>* general() const override { return &map_; }

 private:
  const Operator<T>& map_;
};

template <Scalar T>
class General : public Preconditioning<T>, public Operator<T> {
 public:
  [[nodiscard]] const Operator<T>* general() const final { return this; }
};

template <Scalar T>
class BlockJacobi final : public General<T> {
 public:
  BlockJacobi(const Matrix<T>& A, Op op, int size)
      : matrix_(A.state()), op_(op), inverse_(A.device(), A.rows(), size) {}

  bool set_up(const Occasion& occasion) override {
    if (!occasion.has_new_values) return false;
    const CsrView<Number<T>> entries = entries_of(matrix_, op_);
    inverse_.refresh(entries, entries.values);
    return false;
  }

  bool apply(Op op, const Number<T>* x, Number<T>* y, Index columns,
      const FusedDot<T>& /*dot*/) const override {
    inverse_.apply(op, x, y, columns);
    return false;
  }

 private:
  Matrix<T> matrix_;
  Op op_;
  BlockInverse<T> inverse_;
};

/// Solves with triangles of A, or of its factors, whichever way round the system needs them.
template <Scalar T>
class Substituting : public General<T> {
 public:
  explicit Substituting(Op system) : system_(system) {}

  bool apply(Op op, const Number<T>* x, Number<T>* y, Index columns,
      const FusedDot<T>& /*dot*/) const override {
    chain_->solve(prepared_[way(op)], x, y, columns);
    return false;
  }

 protected:
  static int way(Op op) { return op == Op::plain ? 0 : 1; }

  /// What `op` of the system is of A.
  [[nodiscard]] Op of_matrix(Op op) const { return op == system_ ? Op::plain : Op::adjoint; }

  bool use(std::shared_ptr<Chain<T>> chain, const Occasion& occasion) {
    const auto before = std::exchange(prepared_, {});
    chain_ = std::move(chain);
    prepared_[0] = chain_->prepare(of_matrix(Op::plain), occasion.columns);
    if (occasion.needs_adjoint)
      prepared_[1] = chain_->prepare(of_matrix(Op::adjoint), occasion.columns);
    return prepared_ != before;
  }

  std::shared_ptr<Chain<T>> chain_;

 private:
  Op system_;
  std::array<typename Chain<T>::Prepared, 2> prepared_{};
};

template <Scalar T>
class Factored final : public Substituting<T> {
 public:
  Factored(const Matrix<T>& A, Op op, Factorization kind, const FactorOptions& options)
      : Substituting<T>(op), factor_(A, kind, options) {}

  bool set_up(const Occasion& occasion) override {
    return this->use(occasion.has_new_values ? factor_.chain() : this->chain_, occasion);
  }

 private:
  FactorState<T> factor_;
};

template <class N>
void accumulate(const Buffer<N>& terms, N* sums) {
  const N* term = terms.data();
  sweep(terms.device(), terms.size(), SPARSA_KERNEL((Offset i), { sums[i] += term[i]; }));
}

/// Sweeps from a zero guess. It works on A itself, and so always has its current values.
template <Scalar T>
class Sor final : public Substituting<T> {
 public:
  Sor(const Matrix<T>& A, Op op, const SorOptions& options, SolveLayout layout)
      : Substituting<T>(op),
        matrix_(A.state()),
        sweeps_(options.iterations),
        correction_(A.device(), sweeps_ > 1 ? A.rows() : 0) {
    std::vector<Link<T>> links;
    if (options.sweep != SorSweep::backward)
      links.push_back({matrix_, {Triangle::lower, DiagonalKind::stored, layout}});
    if (options.sweep != SorSweep::forward)
      links.push_back({matrix_, {Triangle::upper, DiagonalKind::stored, layout}});
    this->chain_ = std::make_shared<Chain<T>>(
        std::move(links), Buffer<Index>(A.device()), Buffer<Index>(A.device()), options.omega);
  }

  bool set_up(const Occasion& occasion) override {
    const auto before = products_;
    if (sweeps_ > 1) products_[0] = Plan<T>::of(*matrix_, this->of_matrix(Op::plain));
    if (sweeps_ > 1 && occasion.needs_adjoint)
      products_[1] = Plan<T>::of(*matrix_, this->of_matrix(Op::adjoint));
    return this->use(this->chain_, occasion) || products_ != before;
  }

  bool apply(Op op, const Number<T>* x, Number<T>* y, Index columns,
      const FusedDot<T>& /*dot*/) const override {
    Substituting<T>::apply(op, x, y, columns, {});
    const Offset rows = correction_.size();
    for (Index column = 0; column < columns; ++column, x += rows, y += rows) {
      for (int sweep = 1; sweep < sweeps_; ++sweep) {
        Number<T>* correction = correction_.data();
        products_[this->way(op)]->apply(
            {{.x = y, .z = correction, .alpha = -1, .beta = 1, .y = x}});
        Substituting<T>::apply(op, correction, correction, 1, {});
        accumulate(correction_, y);
      }
    }
    return false;
  }

 private:
  std::shared_ptr<MatrixState<T>> matrix_;
  int sweeps_;
  Buffer<Number<T>> correction_;
  std::array<std::shared_ptr<const Plan<T>>, 2> products_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<Preconditioning<T>> make_preconditioning(
    const Origin<T>& origin, const Options& options) {
  const Matrix<T>& A = origin.matrix;
  const Op op = origin.op;
  const auto factored = [&](Factorization kind) {
    return std::make_unique<Factored<T>>(A, op, kind, options.factor);
  };
  switch (options.preconditioner) {
    case Preconditioner::none:
      return no_preconditioning<T>(A.device(), A.rows(), options.method);
    case Preconditioner::gamg:
      return multigrid_preconditioning(A, op, origin.modes, options);
    case Preconditioner::pbjacobi:
      return std::make_unique<BlockJacobi<T>>(A, op, options.block_size);
    case Preconditioner::sor:
      return std::make_unique<Sor<T>>(A, op, options.sor, options.factor.layout);
    case Preconditioner::ilu:
      return factored(Factorization::ilu);
    case Preconditioner::icc:
      return factored(Factorization::icc);
    case Preconditioner::lu:
      return factored(Factorization::lu);
    case Preconditioner::cholesky:
      return factored(Factorization::cholesky);
    default:
      return std::make_unique<Jacobi<T>>(origin, options.method);
  }
}

template <Scalar T>
std::unique_ptr<Preconditioning<T>> no_preconditioning(
    const Device& device, Offset unknowns, Method method) {
  return std::make_unique<Identity<T>>(device, unknowns, method);
}

template <Scalar T>
std::unique_ptr<Preconditioning<T>> given_preconditioning(const Operator<T>& M) {
  return std::make_unique<Shell<T>>(M);
}

SPARSA_INSTANTIATE(make_preconditioning);
SPARSA_INSTANTIATE(no_preconditioning);
SPARSA_INSTANTIATE(given_preconditioning);

}  // namespace sparsa::detail
