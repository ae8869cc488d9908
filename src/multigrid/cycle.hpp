// A hierarchy as an operator.
#pragma once

#include "krylov/operator.hpp"
#include "multigrid/hierarchy.hpp"

namespace sparsa::detail {

/// One V-cycle, on scaled copies of the hierarchy's matrices. The hierarchy must outlive it.
template <Scalar T>
class Cycle : public Operator<T> {
 public:
  /// Takes the hierarchy's current values.
  virtual void refresh() = 0;

  /// Needed after each refresh. Returns whether it now uses other memory.
  virtual bool prepare(Op op, Index columns) = 0;
};

enum class Precision : std::uint8_t { single, full };

template <Scalar T>
[[nodiscard]] std::unique_ptr<Cycle<T>> make_cycle(
    const Hierarchy<T>& hierarchy, const MultigridOptions& options, Precision precision);

}  // namespace sparsa::detail
