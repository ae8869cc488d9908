#include "factor/chain.hpp"

#include "backend/patterns.hpp"
#include "factor/ordering.hpp"
#include "matrix/checks.hpp"
#include "matrix/transpose.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
void require_pivots(MatrixState<T>& matrix) {
  const PatternView A = matrix.pattern->view();
  const Access<const T> access(matrix.values, Side::device, Intent::read);
  const Number<T>* values = numbers(access);
  const First zero = reduce(matrix.pattern->device(), A.rows, SPARSA_KERNEL((Offset row), {
    const Offset pivot = A.find(row, row);
    return First::where(pivot < 0 || values[pivot] == Number<T>{}, row);
  }));
  if (!zero.found()) return;
  throw ZeroPivot(static_cast<Index>(zero.position),
      fmt::format("zero pivot in row {}: its diagonal entry is zero or absent", zero.position));
}

/// to[i] = from[order[i]] in each column. Scattering instead takes a GPU three times as long.
template <class N>
void gather_columns(
    const Device& device, Shape shape, Permuted<const N> from, const Index* order, Permuted<N> to) {
  const auto gather_row = SPARSA_KERNEL((Offset i), {
    const N* source = &from[order[i]];
    N* target = &to[static_cast<Index>(i)];
    N items[substituted_together];
    for (int j = 0; j < substituted_together; ++j)
      items[j] = j < shape.cols ? source[j * shape.rows] : N{};
    for (int j = 0; j < substituted_together; ++j) {
      if (j < shape.cols) target[j * shape.rows] = items[j];
    }
  });
  for_each(device, shape.rows, gather_row, shape.cols);
}

Triangle opposite(Triangle side) {
  return side == Triangle::lower ? Triangle::upper : Triangle::lower;
}

}  // namespace

template <Scalar T>
Chain<T>::Chain(std::vector<Link<T>> links, Buffer<Index> rows, Buffer<Index> columns,
    std::optional<double> omega)
    : links_(std::move(links)),
      rows_(std::move(rows)),
      columns_(std::move(columns)),
      omega_(omega),
      size_(links_.at(0).matrix->pattern->view().rows),
      between_(rows_.device(), std::max(rows_.size(), columns_.size())),
      block_(rows_.device()) {}

template <Scalar T>
std::unique_ptr<Chain<T>> Chain<T>::given(
    std::vector<Link<T>> links, const Permutations& permutations) {
  const Pattern& first = *links.at(0).matrix->pattern;
  const Device device = first.device();
  const Index size = first.view().rows;
  for (const Link<T>& link : links) {
    require_shape(link.matrix->pattern->shape(), {size, size}, "a triangular solve",
        "a square matrix is needed. The one given");
    require_same_device(link.matrix->pattern->device(), device, "a triangular solve");
  }
  const auto listed = [&](const std::optional<Indices>& list, std::string_view name) {
    return list ? checked_permutation(*list, size, device, name) : Buffer<Index>(device);
  };
  return std::make_unique<Chain>(
      std::move(links), listed(permutations.rows, "rows"), listed(permutations.columns, "columns"));
}

template <Scalar T>
typename Chain<T>::Prepared Chain<T>::prepare(Op op, Offset columns) {
  const std::scoped_lock lock(mutex_);
  const Device& device = rows_.device();
  const bool capturing = device.context().capturing();
  if (columns > 1 && block_.size() == 0 && !capturing) {
    const Offset staged = device.is_cuda() ? size_ : between_.size();
    block_ = Buffer<N>(device, block_workspace(size_) + substituted_together * staged);
  }
  bool& has_block_plans = has_block_plans_[op == Op::plain ? 0 : 1];
  Prepared prepared{.plans = {}, .op = op};
  for (std::size_t i = 0; i < links_.size(); ++i) {
    Link<T>& link = links_[op == Op::plain ? i : links_.size() - 1 - i];
    TriangleKind kind = link.kind;
    if (op != Op::plain) kind.side = opposite(kind.side);
    MatrixState<T>& matrix = oriented(*link.matrix, op == Op::plain ? op : Op::transpose);
    auto& plan = prepared.plans[i];
    plan = TriangularPlan<T>::of(matrix, kind, op == Op::plain ? link.schedule : nullptr);
    if (columns > 1 && !plan->suits_several_columns() && (!capturing || has_block_plans)) {
      kind.parting = Parting::never;
      plan = TriangularPlan<T>::of(matrix, kind, plan->schedule());
    }
    const std::uint64_t version = link.matrix->values.version();
    if (kind.diagonal == DiagonalKind::unit || link.trusted || link.checked == version) continue;
    if (capturing) continue;
    require_pivots(*link.matrix);
    link.checked = version;
  }
  has_block_plans |= columns > 1 && !capturing;
  return prepared;
}

template <Scalar T>
void Chain<T>::solve_together(
    const Prepared& prepared, Permuted<const N> b, Permuted<N> x, int count) {
  const Device& device = rows_.device();
  const auto& [first, second] = prepared.plans;
  const double omega = omega_.value_or(1);
  const auto substitute = [&](Permuted<const N> given, Permuted<N> between, Permuted<N> result) {
    first->solve(given, second ? between : result, prepared.op, {omega}, count, block_.data());
    if (!second) return;
    second->solve({between.items, between.order}, result, prepared.op, {omega, omega_.has_value()},
        count, block_.data());
  };
  N* room = count == 1 ? between_.data() : block_.data() + block_workspace(size_);
  if (count > 1 && device.is_cuda()) {
    // In the order of the rows, a level's items would be spread over more lines than L2 holds.
    const Permuted<N> staged{room, first->positions()};
    gather_columns<N>(device, {size_, count}, b, first->rows(), {room});
    substitute({room, staged.order}, staged, staged);
    return gather_columns<N>(device, {size_, count}, {room}, staged.order, x);
  }
  N* between = between_.size() > 0 ? room : x.items;
  if (!second && b.items == x.items) {
    device.context().copy(between, b.items, sizeof(N) * size_ * count);
    b.items = between;
  }
  substitute(b, {between}, x);
}

template <Scalar T>
void Chain<T>::solve(const Prepared& prepared, const N* b, N* x, Offset columns) {
  const std::scoped_lock lock(mutex_);
  const bool is_plain = prepared.op == Op::plain;
  const Offset most = block_.size() > 0 ? substituted_together : 1;
  for (Offset done = 0; done < columns; done += most) {
    solve_together(prepared, {b + done * size_, (is_plain ? rows_ : columns_).data()},
        {x + done * size_, (is_plain ? columns_ : rows_).data()},
        static_cast<int>(std::min(columns - done, most)));
  }
}

template <Scalar T>
void Chain<T>::solve(const Prepared& prepared, const Vector<T>& b, Vector<T>& x) {
  require_fit(b, {size_, b.cols()}, rows_.device(), "solve", "b");
  require_fit(x, b.shape(), rows_.device(), "solve", "x");
  const auto in = b.read(Side::device);
  if (b.overlaps(x) && in.data() != x.read(Side::device).data())
    fail("solve: b and x must be the same, or not share memory");
  const auto out = x.write(Side::device);
  solve(prepared, numbers(in), numbers(out), b.cols());
}

SPARSA_INSTANTIATE_CLASS(Chain);

}  // namespace sparsa::detail
