// What Krylov methods multiply by: matrices, preconditioners and the caller's own maps alike.
#pragma once

#include "backend/number.hpp"
#include "backend/phase.hpp"
#include "sparsa/vector.hpp"

namespace sparsa::detail {

/// A solve applies an operator only as it is, or as its adjoint.
constexpr Op adjoint_of(Op op) { return op == Op::plain ? Op::adjoint : Op::plain; }

/// For each column of a product y, results[column] = w^H y over this rank's rows.
template <Scalar T>
struct FusedDot {
  const Number<T>* w = nullptr;
  Strided<Wide<T>> results{};
};

/// For how long a loop that has recorded an operator's work can repeat it.
enum class Recording : std::uint8_t { impossible, lasts_a_solve, lasts };

/// A linear map on blocks of columns in device memory.
template <Scalar T>
class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  /// Queues y = op(this) x, where `op` is plain or the adjoint. Returns whether it also took the
  /// dot product, if one was asked for.
  virtual bool apply(
      Op op, const Number<T>* x, Number<T>* y, Index columns, const FusedDot<T>& dot) const = 0;

  /// One that can be recorded neither allocates nor waits.
  [[nodiscard]] virtual Recording recording() const { return Recording::lasts; }
};

template <Scalar T>
void apply(const Operator<T>& map, Op op, const Vector<T>& x, Vector<T>& y) {
  const auto in = x.read(Side::device);
  const auto out = y.write(Side::device);
  map.apply(op, numbers(in), numbers(out), x.cols(), {});
}

/// A kernel's memory as a vector.
template <Scalar T>
[[nodiscard]] Vector<T> as_vector(const Number<T>* items, Shape shape, const Device& device) {
  T* values = reinterpret_cast<T*>(const_cast<Number<T>*>(items));
  return Vector<T>::wrap(
      shape, {values, static_cast<std::size_t>(shape.rows * shape.cols)}, device);
}

/// A diagonal matrix that a method applies inside its own sweeps; the identity without entries.
template <Scalar T>
struct Scaling {
  const Number<T>* entries = nullptr;

  SPARSA_SHARED Number<T> operator[](Cell cell) const {
    return entries != nullptr ? entries[cell.row] : 1;
  }
};

}  // namespace sparsa::detail
