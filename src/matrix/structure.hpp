// The last step of every way to assemble.
#pragma once

#include "matrix/input_order.hpp"
#include "matrix/transpose.hpp"

namespace sparsa::detail {

/// All of a matrix but its values.
struct Structure {
  explicit Structure(std::shared_ptr<const Pattern> in_order) : pattern(std::move(in_order)) {}
  explicit Structure(const Arrangement& arrangement)
      : pattern(arrangement.pattern), order(InputOrder::of(arrangement)) {}
  explicit Structure(const Transposition& transposition)
      : pattern(transposition.pattern),
        order(std::make_shared<InputOrder>(transposition.sources)) {}

  std::shared_ptr<const Pattern> pattern;
  std::shared_ptr<const InputOrder> order;
};

/// Zeros if there are no values.
template <Scalar T>
[[nodiscard]] Matrix<T> filled(const Structure& structure, std::span<const T> values) {
  const Device& device = structure.pattern->device();
  const Offset nnz = structure.pattern->nnz();
  Matrix<T> A = make_matrix(
      structure.pattern, values.empty() ? Buffer<T>::zeros(device, nnz) : Buffer<T>(device, nnz));
  A.state()->input_order = structure.order;
  if (!values.empty()) A.set_values(values);
  return A;
}

}  // namespace sparsa::detail
