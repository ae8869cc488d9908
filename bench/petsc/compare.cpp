// Times one solve by PETSc, by Sparsa and by Sparsa's plugin, on the same ranks and rows.
//
//   mpirun -n 8 sparsa-bench-petsc SPEC METHOD PC [-dll_append PLUGIN] [-sparsa_device D]
//   [-no_peer]
#include <fmt/core.h>
#include <petscksp.h>

#include "sparsa/mpi.hpp"
#include "sparsa/sparsa.hpp"

namespace {

using namespace sparsa;

void check(PetscErrorCode code) { PetscCallAbort(PETSC_COMM_WORLD, code); }

bool is_given(const char* option) {
  PetscBool given = PETSC_FALSE;
  check(PetscOptionsHasName(nullptr, nullptr, option, &given));
  return given == PETSC_TRUE;
}

/// Of three runs after a first.
double warm_median(std::vector<double> times) {
  std::sort(times.begin() + 1, times.end());
  return times[2];
}

/// What PETSc's log has for an event so far.
double seconds_in(const char* name) {
  PetscLogEvent event = 0;
  PetscEventPerfInfo info{};
  check(PetscLogEventGetId(name, &event));
  check(PetscLogEventGetPerfInfo(0, event, &info));
  return info.time;
}

/// Each run lasts until the last rank is done.
double seconds(const std::function<void()>& work) {
  std::vector<double> times(4);
  for (double& time : times) {
    MPI_Barrier(PETSC_COMM_WORLD);
    const double start = MPI_Wtime();
    work();
    MPI_Barrier(PETSC_COMM_WORLD);
    time = MPI_Wtime() - start;
  }
  return warm_median(times);
}

Mat to_petsc(const DistributedMatrix<double>& A) {
  std::vector<PetscInt> rows;
  std::vector<PetscInt> columns;
  std::vector<PetscScalar> values;
  for (const Matrix<double>* block : {&A.diagonal_block(), &A.off_diagonal_block()}) {
    const auto offsets = block->offsets(Side::host);
    for (Index row = 0; row < block->rows(); ++row)
      rows.insert(rows.end(), offsets[row + 1] - offsets[row], A.rows().first() + row);
    for (const Index column : block->columns(Side::host))
      columns.push_back(
          block == &A.diagonal_block() ? A.cols().first() + column : A.ghosts()[column]);
    for (const double value : block->read_values(Side::host)) values.push_back(value);
  }
  Mat peer = nullptr;
  check(MatCreate(PETSC_COMM_WORLD, &peer));
  check(MatSetSizes(peer, A.rows().count(), A.cols().count(), PETSC_DETERMINE, PETSC_DETERMINE));
  check(MatSetFromOptions(peer));
  check(MatSetPreallocationCOO(peer, std::ssize(rows), rows.data(), columns.data()));
  check(MatSetValuesCOO(peer, values.data(), INSERT_VALUES));
  return peer;
}

/// A PETSc program's side of it.
class Program {
 public:
  Program(const DistributedMatrix<double>& A, const Vector<double>& b) : matrix_(to_petsc(A)) {
    check(MatCreateVecs(matrix_, &x_, &b_));
    PetscScalar* items = nullptr;
    check(VecGetArrayWrite(b_, &items));
    b.copy_to({items, static_cast<std::size_t>(b.size())});
    check(VecRestoreArrayWrite(b_, &items));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() {
    check(KSPDestroy(&ksp_));
    check(VecDestroy(&x_));
    check(VecDestroy(&b_));
    check(MatDestroy(&matrix_));
  }

  void start(const std::string& options) {
    check(PetscOptionsInsertString(nullptr, options.c_str()));
    check(KSPDestroy(&ksp_));
    check(KSPCreate(PETSC_COMM_WORLD, &ksp_));
    check(KSPSetOperators(ksp_, matrix_, matrix_));
    check(KSPSetFromOptions(ksp_));
  }

  PetscInt solve() {
    PetscInt steps = 0;
    check(KSPSolve(ksp_, b_, x_));
    check(KSPGetIterationNumber(ksp_, &steps));
    return steps;
  }

 private:
  Mat matrix_;
  Vec x_ = nullptr;
  Vec b_ = nullptr;
  KSP ksp_ = nullptr;
};

void compare(const std::string& spec, const std::string& method, const std::string& pc) {
  const Communicator ranks = from_mpi(PETSC_COMM_WORLD);
  ranks.share_cores();
  std::array<char, 64> where{"auto"};
  check(PetscOptionsGetString(
      nullptr, nullptr, "-sparsa_device", where.data(), where.size(), nullptr));
  const Device device = ranks.device(where.data());
  DistributedMatrix<double> A = generate<double>(ranks, spec, device);
  Vector<double> x = random_vector<double>({A.cols().count(), 1}, device, A.cols().first());
  Vector<double> b = A.left_vector();
  multiply(A, x, b);
  Program program(A, b);

  const std::string shared =
      " -pc_type " + pc +
      " -ksp_rtol 1e-8 -ksp_norm_type unpreconditioned -ksp_error_if_not_converged";
  std::optional<Solver<double>> solver;
  int steps = 0;
  const auto solve = [&] { steps = solver->solve(b, x).iterations; };
  const double total = seconds([&] {
    solver.reset();
    for (Matrix<double>* block : {&A.diagonal_block(), &A.off_diagonal_block()}) {
      block->set_layout(Layout::csr);  // Drops the plans, so that they count as set-up.
      block->set_layout(Layout::automatic);
    }
    solver.emplace(A, Options::parse("-ksp_type " + method + shared));
    solve();
  });
  std::string line = fmt::format("{} {} {} on {} x {}: Sparsa {:.1f} ms ({})", spec, method, pc,
      ranks.size(), device.name(), 1e3 * total, steps);

  if (!is_given("-no_peer")) {
    const double peer = seconds([&] {
      program.start("-ksp_type " + method + shared);
      steps = program.solve();
    });
    line += fmt::format(", PETSc {:.1f} ms ({}), ratio {:.2f}", 1e3 * peer, steps, peer / total);
  }
  if (is_given("-dll_append")) {
    const double native = seconds(solve);
    program.start("-ksp_type sparsa -sparsa_ksp_type " + method + shared);
    check(PetscLogDefaultBegin());
    std::vector<double> copies;
    const double plugin = seconds([&] {
      const double before = seconds_in("SparsaVecCopy");
      steps = program.solve();
      copies.push_back(seconds_in("SparsaVecCopy") - before);
    });
    line += fmt::format(
        "; solving again {:.1f} ms, in the plugin {:.1f} ms ({}), of which copies {:.1f} ms",
        1e3 * native, 1e3 * plugin, steps, 1e3 * warm_median(copies));
  }
  if (ranks.rank() == 0) fmt::print("{}\n", line);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the message is printed, and the launcher ends the rest
int main(int argc, char** argv) {
  if (argc < 4) {
    fmt::print(stderr, "usage: sparsa-bench-petsc SPEC METHOD PC [PETSc's options]\n");
    return 2;
  }
  check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  compare(argv[1], argv[2], argv[3]);
  return PetscFinalize();
}
