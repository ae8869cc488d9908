#include "solver/choice.hpp"

#include "solver/schwarz.hpp"

namespace sparsa::detail {
namespace {

/// Whether the preconditioner of a Hermitian definite matrix is one too, as CG needs.
bool keeps_definiteness(const Options& whole) {
  const SchwarzType type = whole.schwarz.type;
  if (whole.preconditioner == Preconditioner::schwarz &&
      (type == SchwarzType::restricted || type == SchwarzType::interpolate))
    return false;
  const Options options = for_one_block(whole);
  if (options.preconditioner == Preconditioner::sor)
    return options.sor.sweep == SorSweep::symmetric;
  return options.preconditioner != Preconditioner::ilu &&
         options.preconditioner != Preconditioner::lu;
}

template <Scalar T>
Method method_for(const Subject<T>& subject, const Options& options) {
  const Preconditioner kind = options.preconditioner;
  if (subject.shape().rows != subject.shape().cols) return Method::lsqr;
  if (kind == Preconditioner::shell)
    return options.side == PcSide::left ? Method::gmres : Method::fgmres;
  const bool is_own = subject.source() == subject.matrix();
  // Refinement need not converge with the factors of another matrix.
  if (is_complete(kind) && is_own && !options.reuse_preconditioner) return Method::preonly;
  if (!keeps_definiteness(options) || !subject.is_hermitian()) return Method::gmres;
  if (is_own && subject.diagonal_has_one_sign()) return Method::cg;
  return kind == Preconditioner::none || kind == Preconditioner::jacobi ? Method::minres
                                                                        : Method::gmres;
}

}  // namespace

template <Scalar T>
Choice choose(const Subject<T>& subject, const Options& options) {
  Options settled = options;
  if (subject.shell() != nullptr) settled.preconditioner = Preconditioner::shell;
  if (settled.preconditioner == Preconditioner::automatic) {
    const bool is_least_squares =
        options.method == Method::lsqr || subject.shape().rows != subject.shape().cols;
    // Scaling the columns would change which of many solutions is the shortest.
    settled.preconditioner = subject.source() == nullptr || is_least_squares
                                 ? Preconditioner::none
                                 : Preconditioner::jacobi;
  }
  if (options.method != Method::automatic) return {options.method, settled.preconditioner};
  return {method_for(subject, subject.ranks().is_alone() ? for_one_block(settled) : settled),
      settled.preconditioner};
}

SPARSA_INSTANTIATE(choose);

}  // namespace sparsa::detail
