// Where PETSc's C meets C++: errors, ownership, and what differs between versions.
#pragma once

#include <petscksp.h>

#include <source_location>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "sparsa/sparsa.hpp"

namespace sparsa::petsc {

#if defined(PETSC_USE_REAL_SINGLE)
using Precision = float;
#else
using Precision = double;
#endif
#if defined(PETSC_USE_COMPLEX)
using T = std::complex<Precision>;
#else
using T = Precision;
#endif
static_assert(sizeof(T) == sizeof(PetscScalar), "Sparsa has single and double precision only");

/// The name of the solver package, the PC and the KSP.
inline constexpr const char* package = "sparsa";

/// One that PETSc has reported already.
class Failure : public std::runtime_error {
 public:
  explicit Failure(PetscErrorCode code)
      : std::runtime_error("a call to PETSc failed"), code_(code) {}
  [[nodiscard]] PetscErrorCode code() const { return code_; }

 private:
  PetscErrorCode code_;
};

inline void check(PetscErrorCode code) {
  if (code != PetscErrorCode{}) throw Failure(code);
}

/// The exception being handled, as a PETSc error.
[[nodiscard]] PetscErrorCode report_exception(const std::source_location& place);

/// Every function that PETSc calls does its work in this.
template <class Work>
[[nodiscard]] PetscErrorCode guarded(
    const Work& work, std::source_location place = std::source_location::current()) noexcept {
  try {
    work();
    return {};
  } catch (...) {
    return report_exception(place);
  }
}

template <class Handle>
[[nodiscard]] PetscObject object(Handle handle) {
  return reinterpret_cast<PetscObject>(handle);
}

/// What a function gives through its last argument.
template <class Handle, class Value>
[[nodiscard]] Value get(PetscErrorCode (*getter)(Handle, Value*), std::type_identity_t<Handle> of) {
  Value value{};
  check(getter(of, &value));
  return value;
}

/// Empty if it is not set yet.
template <class Handle>
[[nodiscard]] std::string_view type_of(Handle handle) {
  const char* name = get(PetscObjectGetType, object(handle));
  return name != nullptr ? name : "";
}

/// Holds a reference to a PETSc object.
struct Release {
  void operator()(void* handle) const { static_cast<void>(PetscObjectDereference(object(handle))); }
};
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// The State that an object keeps until it is destroyed, made on first use.
template <class State, class Handle>
[[nodiscard]] State& attached(Handle handle) {
  PetscObject found = nullptr;
  check(PetscObjectQuery(object(handle), State::key, &found));
  auto* container = reinterpret_cast<PetscContainer>(found);
  if (container == nullptr) {
    check(PetscContainerCreate(PETSC_COMM_SELF, &container));
    const Owned<PetscContainer> ours(container);
#if PETSC_VERSION_GE(3, 23, 0)
    check(PetscContainerSetCtxDestroy(container,
        [](auto place) { return guarded([&] { delete *reinterpret_cast<State**>(place); }); }));
#else
    check(PetscContainerSetUserDestroy(container,
        [](void* state) { return guarded([&] { delete static_cast<State*>(state); }); }));
#endif
    check(PetscContainerSetPointer(container, new State));
    check(PetscObjectCompose(object(handle), State::key, object(container)));
  }
  void* state = nullptr;
  check(PetscContainerGetPointer(container, &state));
  return *static_cast<State*>(state);
}

template <class State, class Handle>
[[nodiscard]] PetscErrorCode detach(Handle handle) {
  return PetscObjectCompose(object(handle), State::key, nullptr);
}

/// Prints to an ASCII viewer, and to no other.
void print(PetscViewer viewer, const std::string& line);

}  // namespace sparsa::petsc
