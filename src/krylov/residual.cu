#include "krylov/residual.hpp"

#include "krylov/space.hpp"

namespace sparsa::detail {
namespace {

using Stage = Verdict::Stage;

template <Scalar T>
using Plain = Space<T, AnyColumn>;

struct NormSums {
  Squares plain;
  Squares weighted;
  Largest<double> largest;

  template <class N>
  SPARSA_SHARED static NormSums of(N item, double weight) {
    return {Squares::of(item), Squares::of(weight * widen(item)), {magnitude(item)}};
  }

  [[nodiscard]] SPARSA_SHARED Norms norms() const {
    return {plain.root(), weighted.root(), largest.value};
  }

  SPARSA_SHARED friend NormSums operator+(const NormSums& a, const NormSums& b) {
    return {a.plain + b.plain, a.weighted + b.weighted, a.largest + b.largest};
  }
};

bool is_weighted(NormType type) {
  return type != NormType::unpreconditioned && type != NormType::none;
}

/// The caller's right-hand side, and the weights of its rows.
template <Scalar T>
struct Target {
  const Number<T>* b;
  bool conjugated;
  const Real<T>* weights;  ///< Null if they play no part.

  Target(const Workspace<T>& space, const Request<T>& request)
      : b(request.b),
        conjugated(request.conjugates_b),
        weights(is_weighted(request.criteria.norm_type) ? space.gauge.weights : nullptr) {}

  SPARSA_SHARED Number<T> operator[](Cell i) const {
    return conjugated ? conj(b[i.index]) : b[i.index];
  }

  template <class N>
  [[nodiscard]] SPARSA_SHARED NormSums measure(Cell i, N item) const {
    return NormSums::of(item, weights != nullptr ? weights[i.row] : 0);
  }
};

template <Scalar T>
SPARSA_SHARED Number<T> correction(const AnyColumn& c, Number<T> e) {
  return narrow<T>(c.verdict.round.unit() * widen(e));
}

}  // namespace

void judge(const Device& device, std::span<AnyColumn> columns) {
  Columns<AnyColumn>{device, 0, columns}.update(SPARSA_KERNEL((AnyColumn & c), {
    c.verdict.judge();
    c.phase = c.verdict.stage() == Stage::iterating ? Phase::running : Phase::idle;
  }));
}

void select(const Device& device, std::span<AnyColumn> columns, Stage stage) {
  AnyColumn* all = columns.data();
  for_each(device, std::ssize(columns), SPARSA_KERNEL((Offset k), {
    all[k].phase = all[k].verdict.stage() == stage ? Phase::running : Phase::idle;
  }));
}

void interrupt(const Device& device, std::span<AnyColumn> columns, Reason reason) {
  Columns<AnyColumn>{device, 0, columns}.update(
      SPARSA_KERNEL((AnyColumn & c), { c.verdict.round.fail(reason); }));
}

template <Scalar T>
void Residual<T>::load() const {
  const Target<T> b(space_, request_);
  const auto r = space_.r;
  AnyColumn* columns = space_.columns.data();
  const Progress fresh{.verdict = Verdict(request_.criteria)};
  for_each(space_.device, space_.count(),
      SPARSA_KERNEL((Offset k), { columns[k] = AnyColumn{fresh, {}, {}}; }));
  const std::size_t bytes = space_.shape.cols * space_.count() * sizeof(T);
  space_.device.context().zero(space_.x.items, bytes);
  if (!request_.starts_from_x) space_.device.context().zero(request_.x, bytes);
  Plain<T>(space_).reduce(
      SPARSA_KERNEL((Cell i, const AnyColumn&), { return b.measure(i, r[i] = b[i]); }),
      SPARSA_KERNEL((AnyColumn & c, NormSums sums),
          { c.verdict.b = c.verdict.r = c.verdict.whole_r = sums.norms(); }));
}

template <Scalar T>
void Residual<T>::correct() const {
  const Block<Number<T>> x{request_.x}, e = space_.x;
  const auto unknowns = Plain<T>(space_).unknowns();
  const auto sizes = SPARSA_KERNEL((Cell i, const AnyColumn& c), {
    const Number<T> step = correction<T>(c, e[i]);
    return LargestTwo{{magnitude(x[i] + step)}, {magnitude(step)}};
  });
  unknowns.reduce(sizes, SPARSA_KERNEL((AnyColumn & c, LargestTwo largest), {
    c.measured = largest.first.value;
    if (c.verdict.b.plain == 0) return;
    if (!is_finite(c.measured)) return c.verdict.round.fail(Reason::diverged_nanorinf);
    c.verdict.largest_x = largest.first.value;
    c.verdict.largest_correction = largest.second.value;
  }));
  unknowns.sweep(SPARSA_KERNEL((Cell i, const AnyColumn& c), {
    const Number<T> before = x[i], after = before + correction<T>(c, e[i]);
    x[i] = c.verdict.b.plain == 0 ? Number<T>{} : (is_finite(c.measured) ? after : before);
    e[i] = 0;
  }));
}

template <Scalar T>
void Residual<T>::subtract_from_b() const {
  const Target<T> b(space_, request_);
  const auto r = space_.r;
  Plain<T>(space_).reduce(
      SPARSA_KERNEL((Cell i, const AnyColumn&), { return b.measure(i, r[i] = b[i] - r[i]); }),
      SPARSA_KERNEL(
          (AnyColumn & c, NormSums sums), { c.verdict.r = c.verdict.whole_r = sums.norms(); }));
}

template <Scalar T>
void Residual<T>::measure_projected() const {
  const Target<T> b(space_, request_);
  const auto r = space_.r;
  Plain<T>(space_).reduce(SPARSA_KERNEL((Cell i, const AnyColumn&), { return b.measure(i, r[i]); }),
      SPARSA_KERNEL((AnyColumn & c, NormSums sums), { c.verdict.r = sums.norms(); }));
}

template <Scalar T>
void Residual<T>::measure_preconditioned() const {
  const auto r = space_.r;
  Plain<T>(space_).reduce(
      SPARSA_KERNEL((Cell i, const AnyColumn&), { return NormSums::of(r[i], 0); }),
      SPARSA_KERNEL(
          (AnyColumn & c, NormSums sums), { c.verdict.preconditioned = sums.plain.root(); }));
}

template <Scalar T>
void Residual<T>::measure_normal() const {
  const Plain<T> space(space_);
  const auto r = space.r, direction = space.vector(0), image = space.vector(1);
  const double size = request_.two_norm;
  // A^H r itself may be out of range.
  space.sweep(SPARSA_KERNEL((Cell i, const AnyColumn& c), {
    const double norm = c.verdict.r.plain;
    direction[i] = narrow<T>(norm > 0 ? widen(r[i]) / Wide<T>{norm} : Wide<T>{});
  }));
  space.multiply(Op::adjoint, direction, image);
  // Beside one large column, the others would all seem orthogonal to r.
  const Number<T>* scales =
      is_weighted(request_.criteria.norm_type) ? request_.column_scales : nullptr;
  const auto terms = SPARSA_KERNEL((Cell i, const AnyColumn&),
      { return NormSums::of(image[i], scales != nullptr ? real(scales[i.row]) : 0); });
  space.unknowns().reduce(terms, SPARSA_KERNEL((AnyColumn & c, NormSums sums), {
    c.verdict.normal = larger(ratio(sums.plain.root(), size), sums.weighted.root());
  }));
}

template <Scalar T>
void Residual<T>::scale() const {
  const auto r = space_.r;
  Plain<T>(space_).sweep(SPARSA_KERNEL((Cell i, const AnyColumn& c),
      { r[i] = narrow<T>(1 / c.verdict.round.unit() * widen(r[i])); }));
}

template <Scalar T>
void Residual<T>::judge_stalls(const OwnEntries<T>& A) const {
  const Target<T> b(space_, request_);
  const Block<const Number<T>> x{request_.x};
  const auto sizes = space_.r;
  const bool has_entries = A.inner != nullptr;
  for (Index column = 0; has_entries && column < space_.count(); ++column) {
    multiply_magnitudes(space_.device, A, x.items + column * space_.shape.cols,
        sizes.items + column * space_.shape.rows);
  }
  const bool is_square = space_.shape.rows == space_.shape.cols;
  const double norm = request_.infinity_norm;
  const auto terms = SPARSA_KERNEL((Cell i, const AnyColumn& c), {
    if (has_entries) return b.measure(i, real(sizes[i]) + magnitude(b[i]));
    return b.measure(
        i, norm * (is_square ? magnitude(x[i]) : c.verdict.largest_x) + magnitude(b[i]));
  });
  select(space_.device, space_.columns, Stage::stalled);
  Plain<T>(space_).reduce(terms,
      SPARSA_KERNEL((AnyColumn & c, NormSums sums), { c.verdict.judge_stall(sums.norms()); }));
}

SPARSA_INSTANTIATE_CLASS(Residual);

}  // namespace sparsa::detail
