// Python's arrays as Sparsa's spans and vectors. None of this needs the GIL.
#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>

#include "any.hpp"
#include "sparsa/assembly.hpp"
#include "sparsa/dense.hpp"

namespace sparsa::python {

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;

/// A contiguous array of one or two dimensions, which a device can use or copy.
struct Block {
  Block(const Input& array, const Device& user);
  Block(const Output& array, const Device& user) : Block(Input(array), user) {}

  template <class Item>
  [[nodiscard]] std::span<Item> items() const {
    require(nb::dtype<std::remove_const_t<Item>>());
    return {static_cast<Item*>(data), static_cast<std::size_t>(shape.rows * shape.cols)};
  }

  [[nodiscard]] Indices indices() const;

  /// The array itself if the device can work on it, and otherwise a copy.
  template <Scalar T>
  [[nodiscard]] Vector<T> read() const {
    return is_usable ? Vector<T>::wrap(shape, items<T>(), device)
                     : Vector<T>(shape, items<const T>(), device);
  }

  /// Calls work(vector), and leaves the result in the array. `work` sets every item.
  template <Scalar T, class Work>
  void write(const Work& work) const {
    finish(is_usable ? read<T>() : Vector<T>(shape, device), work);
  }

  /// The same for work that reads the array too.
  template <Scalar T, class Work>
  void update(const Work& work) const {
    finish(read<T>(), work);
  }

  /// For everything but a multiply, which takes either order.
  [[nodiscard]] const Block& by_columns() const;

  const Device& device;
  void* data;
  nb::dlpack::dtype dtype;
  Shape shape;
  Major order = Major::column;
  bool is_usable = false;  ///< In the device's memory, and aligned.

 private:
  void require(nb::dlpack::dtype wanted) const;

  template <Scalar T, class Work>
  void finish(Vector<T> vector, const Work& work) const {
    work(vector);
    if (!is_usable) vector.copy_to(items<T>());
  }
};

}  // namespace sparsa::python
