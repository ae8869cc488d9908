// Gauss-Jordan elimination with complete pivoting, as exchange steps on y = A x: each makes a row
// stand for an x and a column for a y. One kernel takes a step and finds the next pivot.
#include "multigrid/dense_inverse.hpp"

#include "backend/columns.hpp"

namespace sparsa::detail {
namespace {

struct Pivot {
  double size = 0;
  Index row = 0;
  Index column = 0;

  SPARSA_SHARED friend Pivot operator+(const Pivot& a, const Pivot& b) {
    if (a.size != b.size) return a.size > b.size ? a : b;
    return a.row < b.row || (a.row == b.row && a.column < b.column) ? a : b;
  }
};

struct Exchanges {
  Phase phase = Phase::running;
  int done = -1;  ///< The first pass only loads the table.
  Pivot next;
  double smallest = 1;
};

/// A step reads one of two copies of the table and writes the other.
template <class W>
struct Table {
  Index n;
  W* items;
  Index* column_of;  ///< For each row that has been exchanged; else -1.
  Index* row_of;

  [[nodiscard]] SPARSA_SHARED W& at(int steps, Index i, Index j) const {
    return items[(steps % 2 * n + i) * n + j];
  }

  [[nodiscard]] SPARSA_SHARED W exchanged(const Exchanges& state, Index i, Index j) const {
    const Index p = state.next.row;
    const Index q = state.next.column;
    const W ratio = (j == q ? W{1} : -at(state.done, p, j)) / at(state.done, p, q);
    if (i == p) return ratio;
    return (j == q ? W{} : at(state.done, i, j)) + at(state.done, i, q) * ratio;
  }
};

std::shared_ptr<const Pattern> full_pattern(Index n, const Device& device) {
  Buffer<Offset> offsets(device, n + 1);
  Buffer<Index> columns(device, Offset{n} * n);
  Offset* offset = offsets.data();
  Index* column = columns.data();
  for_each(device, offsets.size(), SPARSA_KERNEL((Offset i), { offset[i] = i * n; }));
  for_each(device, columns.size(), SPARSA_KERNEL((Offset i), { column[i] = i % n; }));
  return std::make_shared<Pattern>(Shape{n, n}, std::move(offsets), std::move(columns));
}

/// Returns the smallest pivot.
template <Scalar T>
double invert(const Level<T>& level, Number<T>* inverse) {
  using W = Wide<T>;
  const Device& device = level.A.device();
  const CsrView<Number<T>> A = entries_of(level.A);
  const Index n = A.rows;
  const Buffer<W> items(device, Offset{2} * n * n);
  const Buffer<Index> partners(device, Offset{2} * n);
  device.context().fill(partners.data(), std::byte{0xff}, partners.bytes().size());
  const Table<W> table{n, items.data(), partners.data(), partners.data() + n};
  const Buffer<Exchanges> states(device, std::array<Exchanges, 1>{});

  // Scaling has magnified the rounding errors of the Galerkin products by this much.
  const double magnified = level.depth == Depth::coarse ? level.largest_inverse : n;
  const double noise = 4 * std::numeric_limits<Real<T>>::epsilon() * std::max<double>(magnified, n);
  const Number<T>* left = level.left.data();
  const Number<T>* right = level.right.data();
  const auto step = SPARSA_KERNEL((Cell cell, const Exchanges& state), {
    const Index i = static_cast<Index>(cell.row) / n;
    const Index j = static_cast<Index>(cell.row) % n;
    W item{};
    if (state.done >= 0) {
      item = table.exchanged(state, i, j);
    } else if (const Offset entry = A.find(i, j); entry >= 0) {
      item = widen(left[i]) * widen(right[j]) * widen(A.values[entry]);
    }
    table.at(state.done + 1, i, j) = item;
    const bool is_free = table.column_of[i] < 0 && table.row_of[j] < 0 && is_finite(item);
    // Leaning to the diagonal keeps the result Hermitian where a semidefinite matrix ties.
    return Pivot{is_free ? squared(item) * (i == j ? 2 : 1) : 0, i, j};
  });
  const auto choose = SPARSA_KERNEL((Exchanges & state, Pivot pivot), {
    ++state.done;
    const double size =
        pivot.size > 0 ? magnitude(table.at(state.done, pivot.row, pivot.column)) : 0;
    state.phase = size > noise ? Phase::running : Phase::idle;
    if (state.phase == Phase::idle) return;
    state.next = pivot;
    state.smallest = std::min(state.smallest, size);
    table.column_of[pivot.row] = pivot.column;
    table.row_of[pivot.column] = pivot.row;
  });
  const Columns<Exchanges> cells{device, Offset{n} * n, states.span()};
  for (Index pass = 0; pass <= n; ++pass) cells.reduce(step, choose);

  const Exchanges* last = states.data();
  for_each(device, cells.rows, SPARSA_KERNEL((Offset cell), {
    const Index row = table.row_of[cell / n];
    const Index column = table.column_of[cell % n];
    inverse[cell] = narrow<T>(row >= 0 && column >= 0 ? table.at(last->done, row, column) : W{});
  }));
  return fetch(device, last).smallest;
}

}  // namespace

template <Scalar T>
DenseInverse<T>::DenseInverse(const Level<T>& level)
    : matrix(unset_matrix<T>(full_pattern(level.A.rows(), level.A.device()))) {}

template <Scalar T>
void DenseInverse<T>::refresh(const Level<T>& level) {
  const auto values = matrix.write_values(Side::device);
  smallest_pivot = invert(level, numbers(values));
}

SPARSA_INSTANTIATE_CLASS(DenseInverse);

}  // namespace sparsa::detail
