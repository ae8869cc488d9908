// The vector object: its memory and copies.
#include "sparsa/vector.hpp"

#include "backend/fail.hpp"
#include "backend/log.hpp"
#include "backend/transfer.hpp"
#include "matrix/checks.hpp"
#include "matrix/pattern.hpp"

namespace sparsa {

using detail::Buffer;
using detail::fail;
using detail::Storage;

namespace {

Offset size_of(Shape shape) { return detail::checked(shape).rows * shape.cols; }

template <class Item>
std::span<Item> filling(Shape shape, std::span<Item> values) {
  if (std::ssize(values) != size_of(shape)) {
    fail("a vector of {} x {} needs {} values, not {}", shape.rows, shape.cols, size_of(shape),
        values.size());
  }
  return values;
}

void require_room(Offset count, std::size_t available, Offset stride) {
  if (stride < 1) fail("the stride must be at least 1, not {}", stride);
  if (const Offset held = detail::ceil_div(static_cast<Offset>(available), stride); held != count) {
    fail("the vector has {} items, but the array has {} at a stride of {}", count, held, stride);
  }
}

}  // namespace

template <Scalar T>
Vector<T>::Vector(Shape shape, std::unique_ptr<Storage> storage)
    : shape_(shape), storage_(std::move(storage)) {}

template <Scalar T>
Vector<T>::Vector(Shape shape, const Device& device)
    : Vector(shape, std::make_unique<Storage>(Buffer<T>::zeros(device, size_of(shape)))) {}

template <Scalar T>
Vector<T>::Vector(Shape shape, std::span<const T> values, const Device& device)
    : Vector(shape, std::make_unique<Storage>(Buffer<T>(device, filling(shape, values)))) {}

template <Scalar T>
Vector<T> Vector<T>::wrap(Shape shape, std::span<T> values, const Device& device) {
  return {shape,
      std::make_unique<Storage>(device, std::as_writable_bytes(filling(shape, values)), sizeof(T))};
}

template <Scalar T>
Vector<T>::Vector(Vector&&) noexcept = default;
template <Scalar T>
Vector<T>& Vector<T>::operator=(Vector&&) noexcept = default;
template <Scalar T>
Vector<T>::~Vector() = default;

template <Scalar T>
const Device& Vector<T>::device() const {
  return storage_->device();
}

template <Scalar T>
void Vector<T>::copy_from(std::span<const T> values, Offset stride) {
  require_room(size(), values.size(), stride);
  const Access<T> to = write(Side::device);
  if (stride == 1) return device().context().copy(to.data(), values.data(), values.size_bytes());
  device().context().copy(to.data(), values.data(),
      detail::Spacing{sizeof(T), to.size(), sizeof(T), stride * sizeof(T)});
}

template <Scalar T>
void Vector<T>::copy_to(std::span<T> values, Offset stride) const {
  require_room(size(), values.size(), stride);
  const Access<const T> from = read(Side::device);
  if (stride == 1) return device().context().copy(values.data(), from.data(), values.size_bytes());
  device().context().copy(values.data(), from.data(),
      detail::Spacing{sizeof(T), from.size(), stride * sizeof(T), sizeof(T)});
}

template <Scalar T>
std::vector<T> Vector<T>::to_host() const {
  std::vector<T> values(size());
  copy_to(values);
  return values;
}

template <Scalar T>
bool Vector<T>::overlaps(const Vector& other) const {
  const T* mine = storage_->address<T>();
  const T* theirs = other.storage_->template address<T>();
  return std::less{}(mine, theirs + other.size()) && std::less{}(theirs, mine + size());
}

template <Scalar T>
void copy(const Vector<T>& x, Vector<T>& y) {
  detail::require_shape(y.shape(), x.shape(), "copy", "y");
  const detail::Logged logged("VecCopy", y.device(), {.bytes = 2.0 * sizeof(T) * x.size()});
  const Access<const T> from = x.read(Side::device);
  const Access<T> to = y.write(Side::device);
  detail::copy_between<T>(x.device(), from, y.device(), to.data());
}

SPARSA_INSTANTIATE_CLASS(Vector);
SPARSA_INSTANTIATE(copy);

}  // namespace sparsa
