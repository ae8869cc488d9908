#include "multigrid/cycle.hpp"

#include "backend/columns.hpp"
#include "multigrid/v_cycle.hpp"

namespace sparsa::detail {
namespace {

/// to = factors from, or with their conjugates, for each column.
template <Scalar T, Scalar To, class From>
struct Transfer {
  const Number<T>* factors;
  bool conjugates;
  const From* from;
  Number<To>* to;

  SPARSA_SHARED Number<To> operator()(Offset row, Offset first) const {
    const Wide<T> factor = widen(conjugates ? conj(factors[row]) : factors[row]);
    return to[first + row] = narrow<To>(factor * widen(from[first + row]));
  }
};

template <Scalar T, Scalar To, class From>
void transfer(const Device& device, Shape shape, Transfer<T, To, From> move) {
  for (Offset first = 0; first < shape.rows * shape.cols; first += shape.rows) {
    sweep(device, shape.rows, SPARSA_KERNEL((Offset row), { move(row, first); }));
  }
}

template <Scalar T, class From>
void transfer_and_dot(const Columns<Running>& column, Transfer<T, T, From> move, FusedDot<T> dot) {
  column.reduce(
      SPARSA_KERNEL((Cell i, const Running&), { return dot_term(dot.w[i.row], move(i.row, 0)); }),
      SPARSA_KERNEL((Running&, Wide<T> sum), { dot.results[0] = sum; }));
}

template <Scalar T, Scalar L>
class ScaledCycle final : public Cycle<T> {
 public:
  ScaledCycle(const Hierarchy<T>& hierarchy, const MultigridOptions& options)
      : hierarchy_(hierarchy),
        options_(options),
        running_(hierarchy.levels[0].A.device(), std::array<Running, 1>{}) {
    for (const Coarsening<T>& coarsening : hierarchy.coarsenings) {
      cycle_.stages.push_back({.A = copy_for(hierarchy.levels[cycle_.stages.size()]),
          .P = shaped_like<L>(coarsening.prolongator()),
          .R = shaped_like<L>(coarsening.restriction())});
    }
    cycle_.stages.push_back({hierarchy.inverse ? shaped_like<L>(hierarchy.inverse->matrix)
                                               : copy_for(hierarchy.levels.back())});
  }

  void refresh() override {
    for (std::size_t k = 0; k < cycle_.stages.size(); ++k) {
      auto& stage = cycle_.stages[k];
      const Level<T>& level = hierarchy_.levels[k];
      if (!stage.P.state() && hierarchy_.inverse)
        return rescale<T>(hierarchy_.inverse->matrix, {}, {}, stage.A);
      stage.dampings = dampings_for(options_, level.spectrum);
      if (!is_shared) rescale<T>(level.A, {level.left.data()}, {level.right.data()}, stage.A);
      if (!stage.P.state()) return;
      const Coarsening<T>& coarsening = hierarchy_.coarsenings[k];
      const Level<T>& coarse = hierarchy_.levels[k + 1];
      rescale<T>(
          coarsening.prolongator(), {level.right.data(), true}, {coarse.right.data()}, stage.P);
      rescale<T>(
          coarsening.restriction(), {coarse.left.data()}, {level.left.data(), true}, stage.R);
    }
  }

  bool prepare(Op op, Index columns) override { return cycle_.prepare(op, columns); }

  bool apply(Op op, const Number<T>* x, Number<T>* y, Index columns,
      const FusedDot<T>& dot) const override {
    const Level<T>& level = hierarchy_.levels[0];
    const Device& device = level.A.device();
    const Shape shape{level.A.rows(), columns};
    const bool is_adjoint = op != Op::plain;
    transfer<T, L, Number<T>>(device, shape,
        {(is_adjoint ? level.right : level.left).data(), is_adjoint, x, cycle_.input()});
    const Transfer<T, T, Number<L>> back{
        (is_adjoint ? level.left : level.right).data(), is_adjoint, cycle_.run(op, columns), y};
    const bool fuses_dot = dot.w != nullptr && columns == 1;
    fuses_dot ? transfer_and_dot({device, shape.rows, running_.span()}, back, dot)
              : transfer(device, shape, back);
    return fuses_dot;
  }

 private:
  /// Each level has its scaled matrix in single precision already.
  static constexpr bool is_shared = std::same_as<L, Single<T>>;

  static Matrix<L> copy_for(const Level<T>& level) {
    if constexpr (is_shared) {
      return Matrix<L>(level.scaled.state());
    } else {
      return shaped_like<L>(level.A);
    }
  }

  const Hierarchy<T>& hierarchy_;
  MultigridOptions options_;
  Buffer<Running> running_;
  VCycle<L> cycle_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<Cycle<T>> make_cycle(
    const Hierarchy<T>& hierarchy, const MultigridOptions& options, Precision precision) {
  if (precision == Precision::full) return std::make_unique<ScaledCycle<T, T>>(hierarchy, options);
  return std::make_unique<ScaledCycle<T, Single<T>>>(hierarchy, options);
}

SPARSA_INSTANTIATE(make_cycle);

}  // namespace sparsa::detail
