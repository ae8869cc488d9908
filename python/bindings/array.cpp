#include "array.hpp"

namespace sparsa::python {
namespace {

/// The number of the GPU that holds the array, or -1.
int ordinal_of(const Input& array) {
  const int type = array.device_type();
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return -1;
  if (type != nb::device::cuda::value && type != nb::device::cuda_managed::value)
    fail("an array is neither in host memory nor on an NVIDIA GPU");
  return array.device_id();
}

bool is_contiguous(const Input& array, Major order) {
  Offset step = 1;
  for (std::size_t i = 0; i < array.ndim(); ++i) {
    const std::size_t axis = order == Major::column ? i : array.ndim() - 1 - i;
    if (array.shape(axis) > 1 && array.stride(axis) != step) return array.size() == 0;
    step *= array.shape_ptr()[axis];
  }
  return true;
}

}  // namespace

Block::Block(const Input& array, const Device& user)
    : device(user), data(const_cast<void*>(array.data())), dtype(array.dtype()) {
  if (array.ndim() != 1 && array.ndim() != 2)
    fail("an array has " + std::to_string(array.ndim()) + " dimensions, but must have 1 or 2");
  shape = {array.shape_ptr()[0], array.ndim() == 2 ? array.shape_ptr()[1] : 1};
  if (data == nullptr && array.size() > 0) fail("an array has no memory behind it");
  if (!is_contiguous(array, order)) order = Major::row;
  if (!is_contiguous(array, order)) fail("an array for a result must be contiguous");

  const int ordinal = ordinal_of(array);
  if (ordinal >= 0 && ordinal != device.ordinal()) {
    fail("an array is on cuda:" + std::to_string(ordinal) + ", but the matrix is on " +
         device.name() + ": move one of them");
  }
  is_usable =
      ordinal == device.ordinal() && reinterpret_cast<std::uintptr_t>(data) % array.itemsize() == 0;
}

Indices Block::indices() const {
  if (dtype == nb::dtype<Index>()) return items<const Index>();
  return items<const Offset>();
}

const Block& Block::by_columns() const {
  if (order != Major::column) fail("an array for a solution must be in Fortran order");
  return *this;
}

void Block::require(nb::dlpack::dtype wanted) const {
  if (dtype != wanted) fail("an array for a result must have the result's dtype");
}

}  // namespace sparsa::python
