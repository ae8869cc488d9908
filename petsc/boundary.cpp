#include "boundary.hpp"

namespace sparsa::petsc {
namespace {

PetscErrorCode code_for(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::input:
      return PETSC_ERR_ARG_WRONG;
    case Error::Kind::memory:
      return PETSC_ERR_MEM;
    case Error::Kind::device:
      return PETSC_ERR_GPU;
    case Error::Kind::zero_pivot:
      return PETSC_ERR_MAT_LU_ZRPVT;
    default:
      return PETSC_ERR_NOT_CONVERGED;
  }
}

}  // namespace

PetscErrorCode report_exception(const std::source_location& place) {
  const auto raise = [&](PetscErrorCode code, PetscErrorType type, const char* message) {
    return PetscError(PETSC_COMM_SELF, static_cast<int>(place.line()), place.function_name(),
        place.file_name(), code, type, "Sparsa: %s", message);
  };
  try {
    throw;
  } catch (const Failure& failure) {
    return raise(failure.code(), PETSC_ERROR_REPEAT, "");
  } catch (const Error& error) {
    return raise(code_for(error.kind()), PETSC_ERROR_INITIAL, error.what());
  } catch (const std::bad_alloc&) {
    return raise(PETSC_ERR_MEM, PETSC_ERROR_INITIAL, "out of host memory");
  } catch (const std::exception& error) {
    return raise(PETSC_ERR_LIB, PETSC_ERROR_INITIAL, error.what());
  } catch (...) {
    return raise(PETSC_ERR_USER, PETSC_ERROR_INITIAL, "a callback threw an exception");
  }
}

void print(PetscViewer viewer, const std::string& line) {
  if (type_of(viewer) == PETSCVIEWERASCII)
    check(PetscViewerASCIIPrintf(viewer, "  %s\n", line.c_str()));
}

}  // namespace sparsa::petsc
