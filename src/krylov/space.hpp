// The vocabulary that Krylov methods are written in.
#pragma once

#include <utility>

#include "backend/columns.hpp"
#include "krylov/method.hpp"

namespace sparsa::detail {

/// A workspace whose columns are a method's `State`. Its patterns go over the rows of A.
template <Scalar T, class State>
struct Space : Workspace<T> {
  static_assert(sizeof(State) == sizeof(AnyColumn));

  Space(const Workspace<T>& workspace) : Workspace<T>(workspace) {}  // NOLINT(*-explicit-*)

  [[nodiscard]] State* states() const { return reinterpret_cast<State*>(this->columns.data()); }

  [[nodiscard]] Columns<State> over(Offset length) const {
    return {this->device, length, {states(), this->columns.size()}, this->ranks};
  }

  /// The patterns over vectors as long as x.
  [[nodiscard]] Columns<State> unknowns() const { return over(this->shape.cols); }

  template <class Body>
  void sweep(const Body& body) const {
    over(this->shape.rows).sweep(body);
  }

  template <class Map, class Finish>
  void reduce(const Map& map, const Finish& finish) const {
    over(this->shape.rows).reduce(map, finish);
  }

  /// body(state) for each column that is not idle.
  template <class Body>
  void update(const Body& body) const {
    unknowns().update(body);
  }

  /// One scalar of each column.
  template <class Value, class Scalars>
  [[nodiscard]] Strided<Value> each(Value Scalars::* field) const {
    return {&(states()->*field), sizeof(State)};
  }
};

/// Whether a dot product of vectors with these norms is no more than the square of rounding. Nearer
/// misses are common, and the recurrences get over them.
template <Scalar T>
SPARSA_SHARED bool vanishes(Wide<T> dot, double norms) {
  constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  return magnitude(dot) <= epsilon * epsilon * norms;
}

/// a / b in the vectors' precision, or 0 for b = 0, which is a breakdown that a `finish` reports.
template <Scalar T>
SPARSA_SHARED Number<T> quotient(Wide<T> a, Wide<T> b) {
  return b == Wide<T>{} ? Number<T>{} : narrow<T>(a / b);
}

}  // namespace sparsa::detail
