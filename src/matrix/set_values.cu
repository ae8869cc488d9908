// New values on a fixed pattern.
#include "backend/log.hpp"
#include "backend/patterns.hpp"
#include "matrix/checks.hpp"
#include "matrix/input_order.hpp"
#include "matrix/state.hpp"

namespace sparsa {

using namespace detail;

namespace {

std::string_view operation(Mode mode) { return mode == Mode::add ? "add_values" : "set_values"; }

template <Scalar T>
Logged log_values(const Matrix<T>& A, Offset items, Offset map_bytes, Mode mode) {
  const Offset old_values = mode == Mode::add ? A.nnz() : 0;
  const Offset additions = std::max<Offset>(items - A.nnz(), 0) + old_values;
  const Offset bytes = (items + old_values + A.nnz()) * Offset{sizeof(T)} + map_bytes;
  return {"MatSetValues", A.device(),
      {static_cast<double>(additions * (is_complex<T> ? 2 : 1)), static_cast<double>(bytes)}};
}

template <Scalar T>
Access<T> open_values(Matrix<T>& A, Mode mode) {
  return mode == Mode::add ? A.update_values(Side::device) : A.write_values(Side::device);
}

template <Scalar T>
bool overlaps(const Matrix<T>& A, std::span<const T> values) {
  const T* own = A.state()->values.template address<T>();
  return std::less{}(own, values.data() + values.size()) &&
         std::less{}(values.data(), own + A.nnz());
}

/// `order` is null for values in CSR order.
template <Scalar T>
void put_values(Matrix<T>& A, std::span<const T> values, const InputOrder* order, Mode mode) {
  const Device& device = A.device();
  const Offset wanted = order != nullptr ? order->items() : A.nnz();
  if (std::ssize(values) != wanted) {
    fail("{}: values has {} items, but must have {}, in {}", operation(mode), values.size(), wanted,
        order != nullptr ? "the order that the matrix was assembled from" : "CSR order");
  }
  if (overlaps(A, values)) {
    const Buffer<T> apart(device, values);
    return put_values<T>(A, apart.span(), order, mode);
  }
  const Logged logged = log_values(A, wanted, order != nullptr ? order->bytes() : 0, mode);
  if (order == nullptr && mode == Mode::insert) {
    const auto out = A.write_values(Side::device);
    return device.context().copy(out.data(), values.data(), values.size_bytes());
  }
  const Staged<T> staged(device, values);
  const auto out = open_values(A, mode);
  const auto* item = numbers(staged);
  auto* entry = numbers(out);
  if (order != nullptr) return order->gather<T>(item, entry, mode);
  sweep(device, wanted, SPARSA_KERNEL((Offset e), { entry[e] += item[e]; }));
}

/// Where each entry of `part` is in `whole`. Refuses one that is not there.
Buffer<Offset> places_in(const Device& device, PatternView whole, PatternView part, Mode mode) {
  Buffer<Offset> places(device, part.nnz);
  Offset* place = places.data();
  for_each_item(device, part.by_rows(),
      SPARSA_KERNEL((Index row, Offset e), { place[e] = whole.find(row, part.columns[e]); }));
  const First absent = reduce(device, part.nnz, SPARSA_KERNEL((Offset e), {
    if (place[e] >= 0) return First{};
    return First{
        segment_of(part.offsets, 0, part.rows - 1, e) * Offset{part.cols} + part.columns[e]};
  }));
  if (absent.found()) {
    fail("{}: the entry in row {}, column {} is not in the matrix's pattern", operation(mode),
        absent.position / part.cols, absent.position % part.cols);
  }
  return places;
}

template <Scalar T>
void put_matrix(Matrix<T>& A, const Matrix<T>& other, Mode mode) {
  const Device& device = A.device();
  require_shape(other.shape(), A.shape(), operation(mode), "the other matrix");
  require_same_device(other.device(), device, operation(mode));
  const auto in = other.read_values(Side::device);
  std::span<const T> values(in.data(), in.size());
  if (A.state()->pattern == other.state()->pattern) return put_values(A, values, nullptr, mode);

  const Logged logged = log_values(A, other.nnz(), (A.nnz() + other.nnz()) * sizeof(Index), mode);
  const Buffer<Offset> places = places_in(device, pattern_of(A), pattern_of(other), mode);
  const Buffer<T> apart(device, overlaps(A, values) ? values : std::span<const T>());
  if (apart.size() > 0) values = apart.span();
  const auto out = open_values(A, mode);
  if (mode == Mode::insert) device.context().zero(out.data(), out.size() * sizeof(T));
  const Offset* place = places.data();
  const auto* item = numbers(values);
  auto* entry = numbers(out);
  for_each(
      device, other.nnz(), SPARSA_KERNEL((Offset e), { put(entry[place[e]], item[e], mode); }));
}

}  // namespace

template <Scalar T>
void Matrix<T>::set_values(std::span<const T> values) {
  put_values(*this, values, state_->input_order.get(), Mode::insert);
}

template <Scalar T>
void Matrix<T>::add_values(std::span<const T> values) {
  put_values(*this, values, state_->input_order.get(), Mode::add);
}

template <Scalar T>
void Matrix<T>::set_values(const Matrix& other) {
  put_matrix(*this, other, Mode::insert);
}

template <Scalar T>
void Matrix<T>::add_values(const Matrix& other) {
  put_matrix(*this, other, Mode::add);
}

#define SPARSA_INSTANTIATE_SETTERS(T)                      \
  template void Matrix<T>::set_values(std::span<const T>); \
  template void Matrix<T>::add_values(std::span<const T>); \
  template void Matrix<T>::set_values(const Matrix&);      \
  template void Matrix<T>::add_values(const Matrix&)
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_SETTERS);

}  // namespace sparsa
