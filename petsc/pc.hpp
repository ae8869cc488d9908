// The PC type sparsa: multigrid, or what a KSP of that type has put in place of one of PETSc's.
#pragma once

#include <array>

#include "binding.hpp"

namespace sparsa::petsc {

struct PcState {
  static constexpr const char* key = "sparsa_pc";

  std::optional<Words> adopted;      ///< The options of the PC that it replaced.
  bool is_inside_solve = false;      ///< Then the KSP's own solver builds the preconditioner.
  std::unique_ptr<Vector<T>> modes;  ///< From PCSetCoordinates.
  std::array<Binding, 2> bindings;   ///< Plain and transposed.
  std::array<bool, 2> is_current{};
};

/// Sparsa's options for a PC of this type.
[[nodiscard]] Words words_of(PC pc);

/// Makes it a PC of this type if Sparsa has the same preconditioner, and says whether it is one.
bool adopt(PC pc);

}  // namespace sparsa::petsc
