// Copies and explicit transposes of matrices.
#include "backend/log.hpp"
#include "backend/transfer.hpp"
#include "matrix/cpu/transpose.hpp"
#include "matrix/input_order.hpp"
#include "matrix/state.hpp"
#include "matrix/transpose.hpp"
#include "sparsa/matrix_ops.hpp"

namespace sparsa {

using namespace detail;

namespace {

std::shared_ptr<const Pattern> pattern_on(const Pattern& pattern, const Device& device) {
  const PatternView A = pattern.view();
  return std::make_shared<Pattern>(pattern.shape(),
      transfer(pattern.device(), A.offsets, Offset{A.rows} + 1, device),
      transfer(pattern.device(), A.columns, A.nnz, device));
}

/// The values move with their columns, so nothing need say where they came from.
template <Scalar T>
Matrix<T> transposed_on_cpu(const PatternView& A, Op op, const T* original) {
  Buffer<T> values(Device::cpu(), A.nnz);
  const auto* from = reinterpret_cast<const Number<T>*>(original);
  Number<T>* to = numbers(values);
  auto pattern = cpu::transposed(A, [=](Offset place, Offset entry) {
    to[place] = op == Op::adjoint ? conj(from[entry]) : from[entry];
  });
  return make_matrix(std::move(pattern), std::move(values));
}

}  // namespace

template <Scalar T>
Matrix<T> copy(const Matrix<T>& A, const Device& device) {
  const Logged logged("MatCopy", device, {.bytes = 2.0 * sizeof(T) * A.nnz()});
  std::shared_ptr<const Pattern> pattern = A.state()->pattern;
  std::shared_ptr<const InputOrder> order = A.state()->input_order;
  if (device != A.device()) {
    pattern = pattern_on(*pattern, device);
    if (order) order = std::make_shared<InputOrder>(*order, device);
  }
  const auto values = A.read_values(Side::device);
  Matrix<T> B = make_matrix(pattern, transfer(A.device(), values.data(), A.nnz(), device));
  B.state()->input_order = order;
  B.set_layout(A.layout());
  return B;
}

template <Scalar T>
Matrix<T> copy(MatrixView<T> A) {
  const Device& device = A.matrix.device();
  if (A.op == Op::plain) return copy(A.matrix, device);
  const Logged logged("MatCopy", device, {.bytes = 2.0 * sizeof(T) * A.matrix.nnz()});
  const auto original = A.matrix.read_values(Side::device);
  if (!device.is_cuda()) return transposed_on_cpu(pattern_of(A.matrix), A.op, original.data());
  const Transposition transposition(*A.matrix.state()->pattern);
  Buffer<T> values(device, A.matrix.nnz());
  transpose_values(transposition, A.op, original.data(), values.data());
  return make_matrix(transposition.pattern, std::move(values));
}

#define SPARSA_INSTANTIATE_COPIES(T)                        \
  template Matrix<T> copy(const Matrix<T>&, const Device&); \
  template Matrix<T> copy(MatrixView<T>)
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_COPIES);

}  // namespace sparsa
