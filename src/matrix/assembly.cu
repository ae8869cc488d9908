// From the caller's index arrays to a pattern and the order of its values.
#include "sparsa/assembly.hpp"

#include <limits>
#include <utility>

#include "backend/fail.hpp"
#include "backend/log.hpp"
#include "backend/patterns.hpp"
#include "matrix/cpu/in_order.hpp"
#include "matrix/cpu/transpose.hpp"
#include "matrix/index_list.hpp"
#include "matrix/structure.hpp"

namespace sparsa {

using namespace detail;

namespace {

void require_values(std::size_t given, Offset wanted, std::string_view operation) {
  if (given == 0 || static_cast<Offset>(given) == wanted) return;
  fail("{}: values has {} items, but the indices describe {}", operation, given, wanted);
}

/// The first entry whose column is not above the one before it in its row.
First first_out_of_order(const Device& device, Segments rows, IndexView columns) {
  return reduce(device, rows.items, SPARSA_KERNEL((Offset e), {
    if (e == 0 || columns[e - 1] < columns[e]) return First{};
    const bool starts_row = rows.offsets[lower_bound(rows.offsets, 0, rows.count, e)] == e;
    return First::where(!starts_row, e);
  }));
}

/// As `cpu::copy_if_rising`, on any device, for indices that are there.
std::optional<Buffer<Index>> copy_if_rising(
    const Device& device, Segments segments, Indices indices, Offset bound, Base base) {
  if (!device.is_cuda()) return cpu::copy_if_rising(segments, indices, bound, base);
  const IndexView given{indices.data, indices.width, first_number(base)};
  const Bounds range{given.base, given.base + bound - 1};
  Buffer<Index> copy(device, indices.size);
  Index* out = copy.data();
  const auto count_faults = SPARSA_KERNEL((Offset i), {
    const auto falls = [&](Offset e) {
      return e > 0 && given.as_given(e - 1) >= given.as_given(e) ? 1 : 0;
    };
    Offset faults = 0;
    if (i < segments.items) {
      faults = falls(i) + (range.admits(given.as_given(i)) ? 0 : 1);
      out[i] = given[i];
    }
    if (i < segments.count && segments.offsets[i] < segments.offsets[i + 1])
      faults -= falls(segments.offsets[i]);
    return faults;
  });
  if (reduce(device, std::max<Offset>(segments.items, segments.count), count_faults) > 0) return {};
  return copy;
}

/// Of a matrix that is given by columns.
Structure transposed_structure(const Pattern& given) {
  if (given.device().is_cuda() || !std::in_range<std::uint32_t>(given.nnz()))
    return Structure(Transposition(given));
  Buffer<std::uint32_t> sources(given.device(), given.nnz());
  Structure structure(
      cpu::transposed(given.view(), [source = sources.data()](Offset place, Offset entry) {
        source[place] = static_cast<std::uint32_t>(entry);
      }));
  structure.order = std::make_shared<InputOrder>(std::move(sources));
  return structure;
}

/// What the offsets of a compressed format delimit.
enum class Major : std::uint8_t { rows, columns };

Structure compressed_structure(
    Shape shape, Major major, Indices offsets, Indices indices, const Device& device, Base base) {
  const bool by_rows = major == Major::rows;
  const Argument argument =
      by_rows ? Argument{"from_csr", "columns"} : Argument{"from_csc", "rows"};
  const KeyFormat format(checked(shape));
  const auto count = static_cast<Index>(by_rows ? shape.rows : shape.cols);
  Buffer<Offset> starts =
      checked_offsets(device, offsets, count, indices.size, argument.operation, base);
  const Offset bound = by_rows ? shape.cols : shape.rows;
  const Segments segments{starts.data(), count, indices.size};
  const Staged<std::byte> staged(device, bytes_of(indices));
  indices.data = staged.data();
  if (auto rising = copy_if_rising(device, segments, indices, bound, base)) {
    auto given =
        std::make_shared<Pattern>(Shape{count, bound}, std::move(starts), std::move(*rising));
    return by_rows ? Structure(std::move(given)) : transposed_structure(*given);
  }
  const IndexList list(device, indices, bound, argument, base);
  const IndexView minor = list.view();
  Buffer<std::uint64_t> keys(device, indices.size);
  std::uint64_t* key = keys.data();
  for_each_item(device, segments, SPARSA_KERNEL((Index segment, Offset i), {
    key[i] = by_rows ? format.key(segment, minor[i]) : format.key(minor[i], segment);
  }));
  return Structure(arrange(format, std::move(keys)));
}

/// Null unless the CPU finds the triplets in CSR order, with no duplicates.
std::shared_ptr<const Pattern> pattern_in_order(
    Shape shape, Indices rows, Indices columns, Base base) {
  auto offsets = cpu::offsets_if_sorted(rows, shape.rows, base);
  if (!offsets) return nullptr;
  const Segments segments{offsets->data(), static_cast<Index>(shape.rows), rows.size};
  auto rising = cpu::copy_if_rising(segments, columns, shape.cols, base);
  if (!rising) return nullptr;
  return std::make_shared<Pattern>(shape, std::move(*offsets), std::move(*rising));
}

Buffer<std::uint64_t> element_keys(
    const Device& device, KeyFormat format, IndexView unknown, Offset k, Offset count) {
  Buffer<std::uint64_t> keys(device, count);
  std::uint64_t* key = keys.data();
  for_each(device, count, SPARSA_KERNEL((Offset i), {
    const Offset row = i / k;
    key[i] = format.key(unknown[row], unknown[row / k * k + i % k]);
  }));
  return keys;
}

/// How many values the element matrices hold.
Offset count_values(Elements elements) {
  const Offset size = elements.connectivity.size;
  const Offset k = elements.unknowns_each;
  if (k < 1) fail("from_elements: an element must have at least 1 unknown, not {}", k);
  if (size % k != 0) {
    fail("from_elements: connectivity has {} items, which is no multiple of {}", size, k);
  }
  if (size > std::numeric_limits<Offset>::max() / k) {
    fail("from_elements: {} elements of {} unknowns have more than 2^63 values", size / k, k);
  }
  return size * k;
}

}  // namespace

template <Scalar T>
Matrix<T> from_csr(Shape shape, Indices offsets, Indices columns, std::span<const T> values,
    const Device& device, Base base) {
  const Logged logged("MatAssembly", device);
  require_values(values.size(), columns.size, "from_csr");
  return filled(compressed_structure(shape, Major::rows, offsets, columns, device, base), values);
}

template <Scalar T>
Matrix<T> from_csc(Shape shape, Indices offsets, Indices rows, std::span<const T> values,
    const Device& device, Base base) {
  const Logged logged("MatAssembly", device);
  require_values(values.size(), rows.size, "from_csc");
  return filled(compressed_structure(shape, Major::columns, offsets, rows, device, base), values);
}

template <Scalar T>
Matrix<T> from_triplets(Shape shape, Indices rows, Indices columns, std::span<const T> values,
    const Device& device, Base base, Negative negative) {
  const Logged logged("MatAssembly", device);
  const KeyFormat format(checked(shape));
  if (rows.size != columns.size) {
    fail("from_triplets: rows has {} items, but columns has {}", rows.size, columns.size);
  }
  require_values(values.size(), rows.size, "from_triplets");
  if (auto pattern = device.is_cuda() ? nullptr : pattern_in_order(shape, rows, columns, base))
    return filled(Structure(std::move(pattern)), values);
  const IndexList row_list(device, rows, shape.rows, {"from_triplets", "rows"}, base, negative);
  const IndexList column_list(
      device, columns, shape.cols, {"from_triplets", "columns"}, base, negative);
  const Structure structure(
      arrange(format, keys_of(device, format, row_list.view(), column_list.view(), rows.size)));
  return filled(structure, values);
}

template <Scalar T>
Matrix<T> from_elements(Offset unknowns, Elements elements, std::span<const T> values,
    const Device& device, Base base, Negative negative) {
  const Logged logged("MatAssembly", device);
  const KeyFormat format(checked({unknowns, unknowns}));
  const Offset count = count_values(elements);
  require_values(values.size(), count, "from_elements");
  const IndexList connectivity(
      device, elements.connectivity, unknowns, {"from_elements", "connectivity"}, base, negative);
  const Structure structure(arrange(
      format, element_keys(device, format, connectivity.view(), elements.unknowns_each, count)));
  return filled(structure, values);
}

template <Scalar T>
Matrix<T> wrap_csr(Shape shape, std::span<const Offset> offsets, std::span<const Index> columns,
    std::span<T> values, const Device& device) {
  const Logged logged("MatAssembly", device);
  if (values.size() != columns.size()) {
    fail("wrap_csr: values has {} items, but columns has {}", values.size(), columns.size());
  }
  Matrix<T> A(std::make_shared<MatrixState<T>>(
      std::make_shared<Pattern>(checked(shape), offsets, columns, device), device,
      std::as_writable_bytes(values), sizeof(T)));
  const Buffer<Offset> starts =
      checked_offsets(device, offsets, shape.rows, A.nnz(), "wrap_csr", Base::zero);
  const IndexList list(device, columns, shape.cols, {"wrap_csr", "columns"});
  const First bad = first_out_of_order(device, {starts.data(), A.rows(), A.nnz()}, list.view());
  if (bad.found()) {
    fail(
        "wrap_csr: columns[{}] is {}, but must be above the {} before it in its row; from_csr "
        "takes any order",
        bad.position, fetch(device, &columns[bad.position]),
        fetch(device, &columns[bad.position - 1]));
  }
  return A;
}

SPARSA_INSTANTIATE(from_csr);
SPARSA_INSTANTIATE(from_csc);
SPARSA_INSTANTIATE(from_triplets);
SPARSA_INSTANTIATE(from_elements);
SPARSA_INSTANTIATE(wrap_csr);

}  // namespace sparsa
