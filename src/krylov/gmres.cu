// GMRES (Saad and Schultz, 1986) and its flexible form (Saad, 1993), preconditioned on the right.
//
// A round is one cycle. The basis is indexed on the device, and operators see only u = M v and w.
// Most of a step's time goes to reading the basis, so a cycle stores it in single precision
// (Aliaga et al., 2023) if the cycle before would not have noticed.
#include "krylov/basis.hpp"
#include "krylov/hessenberg.hpp"
#include "krylov/space.hpp"

namespace sparsa::detail {
namespace {

struct GmresScalars {
  int size;         ///< The columns of H so far.
  bool refines;     ///< Whether w is being orthogonalised a second time.
  double norm;      ///< Of w.
  double before;    ///< Of w before it was orthogonalised.
  double residual;  ///< With a sign.
  double largest;   ///< Of the norms of w in this cycle.
  bool is_rounded;
  bool next_is_rounded;  ///< It outlasts the round, as the driver's scalars end before it.
};

using Gmres = Column<GmresScalars>;

SPARSA_SHARED Keeping keeping_of(const Gmres& c) {
  return {c.verdict.round.metric_scale(), c.is_rounded};
}

/// The memory of a cycle, as kernels see it.
template <Scalar T>
struct Cycle {
  GmresOptions options;
  Number<T>* V;
  Number<T>* Z;  ///< The preconditioned basis, if it is kept.
  Offset spacing;
  Wide<T>* factors;
  const Basis<T>* basis;
  BasisView<T> passes;
  bool outgrows_caches;

  [[nodiscard]] VectorList<const Number<T>> list(const Number<T>* first, Offset rows) const {
    return {first, spacing, rows};
  }

  [[nodiscard]] SPARSA_SHARED Hessenberg<Wide<T>> factors_of(Offset column) const {
    return {factors + column * Hessenberg<Wide<T>>::size(options.restart), options.restart};
  }
};

/// Takes the first pass's coefficients, and asks for a second if they miss Pythagoras' theorem:
/// then the basis is no longer orthogonal enough, or w has cancelled down to its rounding errors.
template <Scalar T>
SPARSA_SHARED void take_first_pass(const Cycle<T>& cycle, Offset column, Gmres& c) {
  Wide<T>* h = cycle.factors_of(column).column(c.size);
  const Batch<T>& last = cycle.passes.batch_of(column, c.size);
  double missing = last.squares_before - last.squares_after;
  for (int k = 0; k <= c.size; ++k) missing -= squared(h[k] = cycle.passes.coefficient(column, k));
  c.before = std::sqrt(last.squares_before);
  c.norm = std::sqrt(last.squares_after);
  const Refinement when = cycle.options.refinement;
  c.refines = when == Refinement::always ||
              (when == Refinement::if_needed && std::fabs(missing) > 1e-3 * last.squares_after);
  cycle.passes.use(column, c.refines ? c.size + 1 : 0, keeping_of(c));
}

template <Scalar T>
SPARSA_SHARED void extend_factors(const Cycle<T>& cycle, Offset column, Gmres& c) {
  const auto H = cycle.factors_of(column);
  if (c.refines) {
    for (int k = 0; k <= c.size; ++k) H.column(c.size)[k] += cycle.passes.coefficient(column, k);
    c.norm = std::sqrt(cycle.passes.batch_of(column, c.size).squares_after);
  }
  const double pivot = H.rotate(c.size, c.norm);
  if (!is_finite(pivot)) return c.abandon(Reason::diverged_nanorinf);
  if (pivot <= std::numeric_limits<Real<T>>::epsilon() * c.before)
    return c.abandon(Reason::diverged_breakdown);
  c.largest = std::fmax(c.largest, c.norm);
  c.residual = H.reduce(c.size++, c.residual);
  if (!c.close_step(std::fabs(c.residual)) || c.size < cycle.options.restart) return;
  c.verdict.round.restart();
  c.phase = Phase::idle;
}

/// The next basis vector is w, normalised.
template <Scalar T>
void append(const Space<T, Gmres>& space, Cycle<T> cycle, Block<Number<T>> w) {
  const auto M = space.M;
  const auto u = space.vector(0);
  space.sweep(SPARSA_KERNEL((Cell i, const Gmres& c), {
    Number<T> v = static_cast<Real<T>>(1 / c.norm) * w[i];
    Number<T>* column = cycle.V + c.size * cycle.spacing + (i.index - i.row);
    if (c.is_rounded) {
      Number<Single<T>> rounded = narrow<Single<T>>(widen(v));
      reinterpret_cast<Number<Single<T>>*>(column)[i.row] = rounded;
      v = narrow<T>(widen(rounded));
    } else {
      column[i.row] = v;
    }
    u[i] = M[i] * v;
  }));
}

template <Scalar T>
void start(const Space<T, Gmres>& space, Cycle<T> cycle) {
  const auto r = space.r;
  const Real<T>* weights = space.gauge.weights;
  const auto terms = SPARSA_KERNEL((Cell i, const Gmres& c),
      { return metric(c.verdict.round.metric_scale(), weights, i.row) * squared(r[i]); });
  space.reduce(terms, SPARSA_KERNEL((Gmres & c, double squares), {
    c.size = 0;
    c.largest = 0;
    c.is_rounded = c.next_is_rounded && c.verdict.round.metric_scale() == 0;
    c.residual = c.norm = std::sqrt(squares);
    c.verdict.round.measure_by(c.norm);
  }));
  append(space, cycle, r);
}

template <Scalar T>
void step(const Space<T, Gmres>& space, Cycle<T> cycle) {
  const Gmres* columns = space.states();
  const auto V = cycle.list(cycle.V, space.shape.rows);
  const auto w = space.r, z = space.precondition(Op::plain, space.vector(0));
  if (cycle.Z != nullptr) {
    space.sweep(SPARSA_KERNEL(
        (Cell i, const Gmres& c), { cycle.Z[c.size * cycle.spacing + i.index] = z[i]; }));
  }
  space.multiply(Op::plain, z, w);

  for_each(space.device, space.count(), SPARSA_KERNEL((Offset column), {
    const Gmres& c = columns[column];
    cycle.passes.use(column, c.phase == Phase::idle ? 0 : c.size + 1, keeping_of(c));
  }));
  cycle.basis->orthogonalise(V, w.items, space.gauge.weights);
  space.update(SPARSA_KERNEL((Gmres & c), { take_first_pass(cycle, &c - columns, c); }));
  if (cycle.options.refinement != Refinement::never)
    cycle.basis->orthogonalise(V, w.items, space.gauge.weights);
  space.update(SPARSA_KERNEL((Gmres & c), { extend_factors(cycle, &c - columns, c); }));
  append(space, cycle, w);
}

/// A rounded v(k + 1) leaves an error of epsilon h(k + 1, k) y(k) in the residual. That must be
/// far below the residual, and below what the cycle has gained.
template <Scalar T>
SPARSA_SHARED bool bears_rounding(const Cycle<T>& cycle, Offset column, const Gmres& c) {
  double squares = 0;
  for (int k = 0; k < c.size; ++k)
    squares += squared(c.largest * cycle.passes.coefficient(column, k));
  const double fraction = c.verdict.round.fraction();
  const double gain = std::fmin(1 / fraction - 1, 1);
  return std::numeric_limits<float>::epsilon() * std::sqrt(squares) <=
         1e-3 * gain * std::fabs(c.residual);
}

/// x = M V y, or Z y.
template <Scalar T>
void form_x(const Space<T, Gmres>& space, Cycle<T> cycle) {
  Gmres* columns = space.states();
  for_each(space.device, space.count(), SPARSA_KERNEL((Offset column), {
    Gmres& c = columns[column];
    const int count = c.verdict.stage() == Verdict::Stage::iterating ? c.size : 0;
    cycle.passes.use(column, count, {0, c.is_rounded && cycle.Z == nullptr});
    cycle.factors_of(column).solve(
        count, [&](int k) -> Wide<T>& { return cycle.passes.coefficient(column, k); });
    c.next_is_rounded =
        cycle.outgrows_caches && count == cycle.options.restart && bears_rounding(cycle, column, c);
  }));
  const Offset rows = space.shape.rows;
  const auto sum = space.r;
  space.device.context().zero(sum.items, rows * space.count() * sizeof(T));
  cycle.basis->subtract(
      cycle.list(cycle.Z != nullptr ? cycle.Z : cycle.V, rows), sum.items, nullptr);
  const auto M = cycle.Z != nullptr ? Scaling<T>{} : space.M;
  const auto x = space.x, z = cycle.Z != nullptr ? sum : space.precondition(Op::plain, sum);
  // For idle columns too.
  for (Offset first = 0; first < rows * space.count(); first += rows) {
    sweep(space.device, rows, SPARSA_KERNEL((Offset row), {
      const Cell i{row, first + row};
      x[i] = -(M[i] * z[i]);
    }));
  }
}

template <Scalar T>
struct CycleMemory {
  CycleMemory(const Device& device, const Communicator& ranks, Shape shape,
      const GmresOptions& options, Flexibility flexibility)
      : spacing(spacing_for(shape.rows * shape.cols)),
        V(device, options.restart * spacing),
        Z(device, flexibility == Flexibility::flexible ? V.size() : 0),
        factors(device, shape.cols * Hessenberg<Wide<T>>::size(options.restart)),
        basis(device, ranks, shape, options.restart),
        cycle{options, V.data(), Z.data(), spacing, factors.data(), &basis, basis.view(),
            V.bytes().size() > 4 << 20} {}

  Offset spacing;
  Buffer<Number<T>> V;
  Buffer<Number<T>> Z;
  Buffer<Wide<T>> factors;
  Basis<T> basis;
  Cycle<T> cycle;
};

}  // namespace

template <Scalar T>
KrylovMethod<T> gmres(const Device& device, const Communicator& ranks, Shape vectors,
    const GmresOptions& options, Flexibility flexibility) {
  const auto memory =
      std::make_shared<CycleMemory<T>>(device, ranks, vectors, options, flexibility);
  const auto bound = [&](void (*part)(const Space<T, Gmres>&, Cycle<T>)) {
    return [memory, part](const Workspace<T>& space) { part(space, memory->cycle); };
  };
  return {.vectors = 1,
      .preconditioned = 1,
      .start = bound(start<T>),
      .step = bound(step<T>),
      .form_x = bound(form_x<T>)};
}

SPARSA_INSTANTIATE(gmres);

}  // namespace sparsa::detail
