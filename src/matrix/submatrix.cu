// Submatrices and permutations. A row that is listed many times is filtered once and then copied,
// so the work follows the listed rows and the result.
#include "backend/fail.hpp"
#include "backend/log.hpp"
#include "backend/ordering.hpp"
#include "backend/patterns.hpp"
#include "matrix/arrangement.hpp"
#include "matrix/state.hpp"
#include "sparsa/matrix_ops.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// A pattern, and where each of its entries is in the original matrix.
struct Selection {
  std::shared_ptr<const Pattern> pattern;
  Buffer<Offset> sources;
};

/// The listed rows of a pattern whose entry e is number origin[e] of the original, or e without
/// origins.
Selection take_rows(const Pattern& from, const Offset* origin, const Index* rows, Offset count) {
  const Device& device = from.device();
  const PatternView A = from.view();
  Buffer<Offset> offsets(device, count + 1);
  Offset* offset = offsets.data();
  for_each(device, count, SPARSA_KERNEL((Offset i), { offset[i] = A.length(rows[i]); }));
  const Offset nnz = counts_to_offsets(offsets);

  Buffer<Index> columns(device, nnz);
  Buffer<Offset> sources(device, nnz);
  Index* column = columns.data();
  Offset* source = sources.data();
  for_each_item(
      device, {offset, static_cast<Index>(count), nnz}, SPARSA_KERNEL((Index i, Offset item), {
        const Offset e = A.offsets[rows[i]] + item - offset[i];
        column[item] = A.columns[e];
        source[item] = origin != nullptr ? origin[e] : e;
      }));
  return {std::make_shared<Pattern>(Shape{count, A.cols}, std::move(offsets), std::move(columns)),
      std::move(sources)};
}

/// Finds an index among the distinct ones of a list: in a table if that is no larger than the work
/// at hand, and else by bisection.
struct Lookup {
  PatternView distinct;
  const Index* table;

  /// How many are smaller, or -1 if it is not in the list.
  SPARSA_SHARED Index operator()(Index index) const {
    return table != nullptr ? table[index] : static_cast<Index>(distinct.find(0, index));
  }
};

Buffer<Index> table_for(const Device& device, PatternView distinct, Offset lookups) {
  Buffer<Index> table(device, distinct.cols <= 8 * lookups ? distinct.cols : 0);
  if (table.size() == 0) return table;
  device.context().fill(table.data(), std::byte{0xff}, table.bytes().size());
  Index* rank = table.data();
  for_each(device, distinct.nnz,
      SPARSA_KERNEL((Offset i), { rank[distinct.columns[i]] = static_cast<Index>(i); }));
  return table;
}

/// Each entry appears once for each place that its column has in the list.
Selection take_columns(const Selection& from, const Arrangement& columns) {
  const Device& device = from.pattern->device();
  const PatternView A = from.pattern->view();
  const Buffer<Index> table = table_for(device, columns.pattern->view(), A.nnz);
  const Lookup rank_of{columns.pattern->view(), table.data()};
  const Offset* start = columns.starts.data();
  const Offset* place = columns.sources.data();
  Buffer<Offset> copies_before(device, A.nnz + 1);
  Buffer<Index> first_places(device, A.nnz);
  Offset* before = copies_before.data();
  Index* first_place = first_places.data();
  for_each(device, A.nnz, SPARSA_KERNEL((Offset e), {
    const Offset found = rank_of(A.columns[e]);
    before[e] = found < 0 ? 0 : start[found + 1] - start[found];
    first_place[e] = found < 0 ? 0 : static_cast<Index>(start[found]);
  }));
  const Offset nnz = counts_to_offsets(copies_before);

  const KeyFormat format(Shape{A.rows, columns.items});
  Buffer<Offset> offsets(device, Offset{A.rows} + 1);
  Buffer<std::uint64_t> keys(device, nnz);
  Buffer<Offset> unsorted_sources(device, nnz);
  const Offset* origin = from.sources.data();
  Offset* offset = offsets.data();
  std::uint64_t* key = keys.data();
  Offset* unsorted = unsorted_sources.data();
  for_each(device, offsets.size(),
      SPARSA_KERNEL((Offset row), { offset[row] = before[A.offsets[row]]; }));
  const bool is_one_to_one = nnz == A.nnz && columns.items == columns.pattern->nnz();
  for_each_item(device, {offset, A.rows, nnz}, SPARSA_KERNEL((Index row, Offset item), {
    const Offset e = is_one_to_one
                         ? item
                         : lower_bound(before, A.offsets[row], A.offsets[row + 1], item + 1) - 1;
    key[item] = format.key(row, place[first_place[e] + item - before[e]]);
    unsorted[item] = origin[e];
  }));

  Arrangement sorted = arrange(format, std::move(keys));
  Offset* source = sorted.sources.data();
  for_each(device, nnz, SPARSA_KERNEL((Offset e), { source[e] = unsorted[source[e]]; }));
  return {sorted.pattern, std::move(sorted.sources)};
}

/// For each index of a list, how many distinct ones are smaller.
Buffer<Index> ranks_of(const Device& device, const IndexList& list, PatternView distinct) {
  const IndexView index = list.view();
  const Buffer<Index> table = table_for(device, distinct, list.size());
  const Lookup rank_of{distinct, table.data()};
  Buffer<Index> ranks(device, list.size());
  Index* rank = ranks.data();
  for_each(device, list.size(), SPARSA_KERNEL((Offset i), { rank[i] = rank_of(index[i]); }));
  return ranks;
}

enum class Repeats : std::uint8_t { allow, refuse };

Selection select_entries(
    const Pattern& A, Indices rows, Indices columns, std::string_view operation, Repeats repeats) {
  const Device& device = A.device();
  checked({rows.size, columns.size});
  const IndexList row_list(device, rows, A.shape().rows, {operation, "rows"});
  const IndexList column_list(device, columns, A.shape().cols, {operation, "columns"});
  const Arrangement row_places = invert(device, row_list, A.shape().rows);
  const Arrangement column_places = invert(device, column_list, A.shape().cols);
  if (repeats == Repeats::refuse) {
    refuse_repeats(row_places, {operation, "rows"});
    refuse_repeats(column_places, {operation, "columns"});
  }
  const PatternView distinct = row_places.pattern->view();
  const Selection filtered =
      take_columns(take_rows(A, nullptr, distinct.columns, distinct.nnz), column_places);
  const Buffer<Index> ranks = ranks_of(device, row_list, distinct);
  return take_rows(*filtered.pattern, filtered.sources.data(), ranks.data(), ranks.size());
}

template <Scalar T>
Matrix<T> selected(const Matrix<T>& A, const Selection& selection) {
  const auto original = A.read_values(Side::device);
  Buffer<T> values(A.device(), selection.sources.size());
  const Offset* source = selection.sources.data();
  const auto* from = numbers(original);
  auto* to = numbers(values);
  for_each(A.device(), values.size(), SPARSA_KERNEL((Offset e), { to[e] = from[source[e]]; }));
  return make_matrix(selection.pattern, std::move(values));
}

}  // namespace

template <Scalar T>
Matrix<T> submatrix(const Matrix<T>& A, Indices rows, Indices columns) {
  const Logged logged("MatCreateSubMatrix", A.device());
  return selected(
      A, select_entries(*A.state()->pattern, rows, columns, "submatrix", Repeats::allow));
}

template <Scalar T>
Matrix<T> permute(const Matrix<T>& A, Indices rows, Indices columns) {
  const Logged logged("MatPermute", A.device());
  if (Shape{rows.size, columns.size} != A.shape()) {
    fail("permute: the lists have {} rows and {} columns, but the matrix is {} x {}", rows.size,
        columns.size, A.rows(), A.cols());
  }
  return selected(
      A, select_entries(*A.state()->pattern, rows, columns, "permute", Repeats::refuse));
}

SPARSA_INSTANTIATE(submatrix);
SPARSA_INSTANTIATE(permute);

}  // namespace sparsa
