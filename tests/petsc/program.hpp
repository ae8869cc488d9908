// These tests are a PETSc program that knows nothing of Sparsa. PETSc's own AIJ is their oracle.
#pragma once

#include <gmock/gmock.h>
#include <petscksp.h>

#include <functional>
#include <memory>
#include <random>
#include <string>

namespace sparsa::test {

/// Throws the message of a PETSc error.
void ok(PetscErrorCode code);

/// Owns a PETSc object, and stands for it in calls.
template <class Handle>
class Own {
 public:
  Own() = default;
  Own(Own&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  ~Own() { static_cast<void>(PetscObjectDestroy(reinterpret_cast<PetscObject*>(&handle_))); }

  operator Handle() const { return handle_; }  // NOLINT(*-explicit-*)
  Handle* out() { return &handle_; }

 private:
  Handle handle_ = nullptr;
};

/// PETSc's options, for as long as this lives.
class Given {
 public:
  explicit Given(const std::string& options);
  Given(const Given&) = delete;
  Given& operator=(const Given&) = delete;
  ~Given();

 private:
  PetscOptions options_ = nullptr;
};

inline constexpr const char* ours = "aijsparsa";

int rank_count();
std::string type_of(void* object);
void assemble(Mat A);

/// The same entries for the same seed. A square one is dominant, with nothing in its far corner.
Own<Mat> random_matrix(MatType type, PetscInt rows, PetscInt cols, int seed);

/// The 5-point Laplacian on n x n nodes, with `wind` added to the west.
Own<Mat> grid(MatType type, PetscInt n, PetscScalar wind = 0);

enum class Side : std::uint8_t { right, left };
Own<Vec> random_vector(Mat A, Side side, int seed = 1);

/// |a - b| / |b|, for matrices of any type by a random vector.
double distance(Vec a, Vec b);
double distance(Mat a, Mat b);

/// From the options given.
Own<KSP> solver_for(Mat A, Mat P = nullptr);

struct Solved {
  KSPConvergedReason reason;
  PetscInt steps;
  double error;
};

/// For b = A x, or A^T x, with a random x.
Solved solve(KSP ksp, bool transposed = false);
Solved solve(Mat A, const std::string& options, bool transposed = false);

}  // namespace sparsa::test
