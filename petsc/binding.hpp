// A Sparsa solver for PETSc's operators, made again only when new values are not all that changed.
#pragma once

#include "settings.hpp"

namespace sparsa::petsc {

/// What a solver is made from.
struct Recipe {
  Mat A;
  Mat P;     ///< The preconditioner is built from this,
  PC shell;  ///< unless PETSc is to apply one.
  Op op;
  Words words;
  const Vector<T>* modes;  ///< Replaces P's near-null space.
  std::function<Next(const Step&)> on_step{};
};

class Binding {
 public:
  /// With the operators' current values. Every rank calls it.
  [[nodiscard]] Solver<T>& update(const Recipe& recipe);

  /// Those that `update` left; the solver is null before that.
  [[nodiscard]] Solver<T>* solver() const { return solver_.get(); }
  [[nodiscard]] const Communicator& ranks() const { return ranks_; }

 private:
  void make(const Recipe& recipe);

  std::unique_ptr<Solver<T>> solver_;
  Communicator ranks_;
  Words words_;
  std::vector<std::uint64_t> identities_;
};

}  // namespace sparsa::petsc
