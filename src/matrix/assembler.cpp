#include "sparsa/assembler.hpp"

#include <new>

#include "backend/fail.hpp"
#include "backend/log.hpp"
#include "matrix/structure.hpp"

namespace sparsa {

using namespace detail;

namespace {

Index checked_index(Offset index, Offset bound, std::string_view name, Negative negative) {
  const Bounds range{0, bound - 1};
  if (!range.admits(index, negative))
    fail("Assembler: {} is {}, but {}", name, index, range.demand());
  return static_cast<Index>(std::max<Offset>(index, -1));
}

IndexView checked_indices(Indices indices, Offset bound, std::string_view name, Negative negative) {
  const Bounds range{0, bound - 1};
  const IndexView view{indices.data, indices.width, 0};
  for (Offset i = 0; i < indices.size; ++i) {
    if (range.admits(view.as_given(i), negative)) continue;
    fail("Assembler: {}[{}] is {}, but {}", name, i, view.as_given(i), range.demand());
  }
  return view;
}

Buffer<std::uint64_t> staged_keys(const Device& device, KeyFormat format,
    std::span<const Index> rows, std::span<const Index> columns) {
  const Staged<Index> row(device, rows);
  const Staged<Index> column(device, columns);
  return keys_of(device, format, {row.data(), sizeof(Index), 0}, {column.data(), sizeof(Index), 0},
      std::ssize(rows));
}

}  // namespace

template <Scalar T>
Assembler<T>::Assembler(Shape shape, Negative negative)
    : shape_(checked(shape)), negative_(negative) {}

template <Scalar T>
void Assembler<T>::reserve(Offset values) {
  if (values < 0) fail("Assembler: cannot reserve room for {} values", values);
  const double bytes = static_cast<double>(values) * (2 * sizeof(Index) + sizeof(T) + sizeof(Mode));
  const auto refuse = [&] {
    fail_for_memory("Assembler: cannot allocate {} for {} values", byte_size(bytes), values);
  };
  if (bytes > static_cast<double>(cpu_context()->memory_capacity())) refuse();
  try {
    rows_.reserve(values);
    columns_.reserve(values);
    values_.reserve(values);
    modes_.reserve(values);
  } catch (const std::bad_alloc&) {
    refuse();
  }
}

template <Scalar T>
void Assembler<T>::make_room(Offset more) {
  if (size() + more <= static_cast<Offset>(modes_.capacity())) return;
  reserve(size() + std::max(more, size() / 2));
}

template <Scalar T>
void Assembler<T>::append(Index row, Index column, T value, Mode mode) {
  rows_.push_back(row);
  columns_.push_back(column);
  values_.push_back(value);
  modes_.push_back(mode);
}

template <Scalar T>
void Assembler<T>::put(Offset row, Offset column, T value, Mode mode) {
  const Index i = checked_index(row, shape_.rows, "the row", negative_);
  const Index j = checked_index(column, shape_.cols, "the column", negative_);
  make_room(1);
  append(i, j, value, mode);
}

template <Scalar T>
void Assembler<T>::put(Indices rows, Indices columns, std::span<const T> values, Mode mode) {
  // In floating point, as the product can pass 2^63.
  const double wanted = static_cast<double>(rows.size) * static_cast<double>(columns.size);
  if (static_cast<double>(values.size()) != wanted) {
    fail("Assembler: a block of {} x {} needs {:.0f} values, not {}", rows.size, columns.size,
        wanted, values.size());
  }
  const IndexView row = checked_indices(rows, shape_.rows, "rows", negative_);
  const IndexView column = checked_indices(columns, shape_.cols, "columns", negative_);
  make_room(std::ssize(values));
  for (Offset i = 0; i < rows.size; ++i) {
    for (Offset j = 0; j < columns.size; ++j) {
      append(row[i], column[j], values[i * columns.size + j], mode);
    }
  }
}

template <Scalar T>
Matrix<T> Assembler<T>::finish(const Device& device) const {
  const Logged logged("MatAssembly", device);
  const KeyFormat format(shape_);
  Arrangement arrangement = arrange(format, staged_keys(device, format, rows_, columns_));
  drop_replaced(arrangement, Buffer<Mode>(device, modes_));
  return filled<T>(Structure(arrangement), values_);
}

SPARSA_INSTANTIATE_CLASS(Assembler);

}  // namespace sparsa
