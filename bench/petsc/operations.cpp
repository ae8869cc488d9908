// Times single operations on a matrix of one of PETSc's types, and on the plugin's. With a CUDA
// build of PETSc, the peer is aijcusparse. The solve has the peer's matrix on both sides.
//
//   sparsa-bench-petsc-operations SPEC PEER -dll_append PLUGIN
#include <fmt/core.h>
#include <petsc/private/petscimpl.h>
#include <petscksp.h>

#include <numeric>

#include "sparsa/sparsa.hpp"

namespace {

void check(PetscErrorCode code) { PetscCallAbort(PETSC_COMM_SELF, code); }

struct Arrays {
  PetscInt cols;
  std::vector<PetscInt> offsets;
  std::vector<PetscInt> columns;
  std::vector<PetscScalar> values;
};

Arrays generated(const char* spec) {
  const auto A = sparsa::generate<double>(spec, sparsa::Device::cpu());
  const auto offsets = A.offsets(sparsa::Side::host);
  const auto columns = A.columns(sparsa::Side::host);
  const auto values = A.read_values(sparsa::Side::host);
  return {A.cols(), {offsets.begin(), offsets.end()}, {columns.begin(), columns.end()},
      {values.begin(), values.end()}};
}

/// Each column has 8 consecutive rows.
Arrays aggregates(PetscInt rows) {
  Arrays P{(rows + 7) / 8, std::vector<PetscInt>(rows + 1), {}, std::vector<PetscScalar>(rows, 1)};
  std::iota(P.offsets.begin(), P.offsets.end(), 0);
  for (PetscInt row = 0; row < rows; ++row) P.columns.push_back(row / 8);
  return P;
}

Mat assembled(const Arrays& given, MatType type) {
  Mat A = nullptr;
  const auto rows = static_cast<PetscInt>(given.offsets.size() - 1);
  check(MatCreate(PETSC_COMM_SELF, &A));
  check(MatSetSizes(A, rows, given.cols, rows, given.cols));
  check(MatSetType(A, type));
  check(MatSeqAIJSetPreallocationCSR(
      A, given.offsets.data(), given.columns.data(), given.values.data()));
  return A;
}

struct Timing {
  std::string name;
  double seconds;
  double size;  ///< Of the result, for comparing it.
};

class Operations {
 public:
  Operations(const Arrays& A, MatType type)
      : a_(assembled(A, type)), p_(assembled(aggregates(A.cols), type)) {
    check(MatCreateVecs(a_, &x_, &y_));
    check(VecSet(x_, 1));
  }
  Operations(const Operations&) = delete;
  Operations& operator=(const Operations&) = delete;
  ~Operations() {
    for (Mat* A : {&a_, &p_, &result_}) check(MatDestroy(A));
    for (Vec* x : {&x_, &y_}) check(VecDestroy(x));
    check(PCDestroy(&pc_));
  }

  std::vector<Timing> time_all() {
    time("MatMult", 20, [&] { check(MatMult(a_, x_, y_)); });
    time("MatMultTranspose", 20, [&] { check(MatMultTranspose(a_, x_, y_)); });
    time("MatMult, new values", 1, [&] { check(MatMult(changed(), x_, y_)); });
    time("MatMult, host values", 1, [&] { check(MatMult(changed_on_host(), x_, y_)); });
    time_product(
        "A A", [&](MatReuse how) { return MatMatMult(a_, a_, how, PETSC_DEFAULT, &result_); });
    time_product(
        "PtAP", [&](MatReuse how) { return MatPtAP(a_, p_, how, PETSC_DEFAULT, &result_); });
    time_factor(PCILU);
    time_factor(PCICC);
    return timings_;
  }

  /// Jacobi-CG, by PETSc or by the plugin's KSP.
  Timing time_solve(KSPType type) {
    KSP ksp = nullptr;
    PC pc = nullptr;
    check(KSPCreate(PETSC_COMM_SELF, &ksp));
    check(KSPSetType(ksp, type));
    check(KSPGetPC(ksp, &pc));
    check(PCSetType(pc, PCJACOBI));
    check(KSPSetTolerances(ksp, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
    time("solve, new values", 1, [&] {
      check(KSPSetOperators(ksp, changed(), a_));
      check(KSPSolve(ksp, x_, y_));
    });
    check(KSPDestroy(&ksp));
    return timings_.back();
  }

 private:
  Mat changed() {
    check(MatScale(a_, 1 + 1e-9));
    return a_;
  }

  /// As after an assembly by MatSetValues, without the time of that.
  Mat changed_on_host() {
    PetscScalar* values = nullptr;
    check(MatSeqAIJGetArray(a_, &values));
    values[0] *= 2;
    check(MatSeqAIJRestoreArray(a_, &values));
    return a_;
  }

  /// It also waits for the device.
  static double norm_of(Vec x) {
    PetscReal norm = 0;
    check(PetscObjectStateIncrease(reinterpret_cast<PetscObject>(x)));
    check(VecNorm(x, NORM_2, &norm));
    return norm;
  }

  /// The median of three batches, after a first.
  void time(std::string name, int calls, const std::function<void()>& call) {
    std::array<double, 4> times{};
    double size = 0;
    for (double& seconds : times) {
      const double start = MPI_Wtime();
      for (int i = 0; i < calls; ++i) call();
      size = norm_of(y_);
      seconds = (MPI_Wtime() - start) / calls;
    }
    std::sort(times.begin() + 1, times.end());
    timings_.push_back({std::move(name), times[2], size});
  }

  void time_product(
      const std::string& name, const std::function<PetscErrorCode(MatReuse)>& product) {
    time(name, 1, [&] {
      check(MatDestroy(&result_));
      check(product(MAT_INITIAL_MATRIX));
    });
    time(name + ", new values", 1, [&] {
      changed();
      check(product(MAT_REUSE_MATRIX));
    });
    PetscReal norm = 0;
    check(MatNorm(result_, NORM_FROBENIUS, &norm));
    timings_.back().size = norm;
  }

  void time_factor(const std::string& type) {
    const auto apply = [&] { check(PCApply(pc_, x_, y_)); };
    time(type + ", set-up", 1, [&] {
      check(PCDestroy(&pc_));
      check(PCCreate(PETSC_COMM_SELF, &pc_));
      check(PCSetType(pc_, type.c_str()));
      check(PCSetOperators(pc_, a_, a_));
      apply();
    });
    time(type + ", apply", 10, apply);
    time(type + ", new values", 1, [&] {
      check(PCSetOperators(pc_, changed(), a_));
      apply();
    });
  }

  Mat a_;
  Mat p_;
  Mat result_ = nullptr;
  Vec x_ = nullptr;
  Vec y_ = nullptr;
  PC pc_ = nullptr;
  std::vector<Timing> timings_;
};

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the message is printed
int main(int argc, char** argv) {
  if (argc < 3) {
    fmt::print(stderr, "usage: sparsa-bench-petsc-operations SPEC PEER -dll_append PLUGIN\n");
    return 2;
  }
  check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  const Arrays A = generated(argv[1]);
  std::vector<Timing> theirs = Operations(A, argv[2]).time_all();
  std::vector<Timing> ours = Operations(A, "aijsparsa").time_all();
  theirs.push_back(Operations(A, argv[2]).time_solve(KSPCG));
  ours.push_back(Operations(A, argv[2]).time_solve("sparsa"));
  fmt::print("{:24}{:>8}{:>12}{:>12}\n", argv[1], "ratio", "sparsa, ms", "peer, ms");
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const bool agree = std::abs(ours[i].size - theirs[i].size) <= 1e-6 * theirs[i].size;
    fmt::print("{:24}{:8.2f}{:12.3f}{:12.3f}{}\n", ours[i].name,
        theirs[i].seconds / ours[i].seconds, 1e3 * ours[i].seconds, 1e3 * theirs[i].seconds,
        agree ? "" : "  the results differ");
  }
  return PetscFinalize();
}
