#include <fmt/core.h>

#include "cli/shell.hpp"

namespace sparsa::test {
namespace {

using testing::HasSubstr;

const std::filesystem::path launcher =
    std::filesystem::read_symlink("/proc/self/exe").replace_filename("launch");

std::string on(int ranks) { return fmt::format("timeout 100 '{}' {}", launcher.string(), ranks); }

DEVICE_TEST(Ranks, OneToFourWriteTheSameSolutionInTheOriginalOrder) {
  if (!exists(launcher)) GTEST_SKIP() << "built without MPI";
  Shell shell(device);
  EXPECT_EQ(shell.run("generate convection3d:9 -o A.mtx").code, 0);
  const std::string options = "-ksp_type gmres -pc_type jacobi -ksp_rtol 1e-12 --json -o x.mtx";
  const int steps = shell.run("solve A.mtx " + options).json()["iterations"];
  const Values alone = shell.load("x.mtx");
  for (const auto& [ranks, matrix] : {std::pair{2, "A.mtx"}, {3, "convection3d:9"}, {4, "A.mtx"}}) {
    remove(shell / "x.mtx");
    const auto report = shell.run(fmt::format("solve {} {}", matrix, options), on(ranks)).json();
    EXPECT_EQ(report["ranks"], ranks);
    EXPECT_EQ(report["rows"], 729);
    EXPECT_EQ(report["iterations"], steps);
    EXPECT_LT(relative_error(shell.load("x.mtx"), alone), 1e-12);
  }
}

DEVICE_TEST(Ranks, MoreThanRowsSolveATransposedSystemFromAGuess) {
  if (!exists(launcher)) GTEST_SKIP() << "built without MPI";
  Shell shell(device);
  shell.save_matrix("A.mtx", {{1, 2, 0}, {0, 3, 4}, {5, 0, 6}});
  shell.save_vector("b.mtx", {16, 8, 26, 32, 16, 52}, 2);
  shell.save_vector("x0.mtx", Values(6, 1), 2);
  EXPECT_EQ(shell.run("solve A.mtx -b b.mtx --x0 x0.mtx --transpose -o x.mtx", on(4)).code, 0);
  EXPECT_LT(relative_error(shell.load("x.mtx"), {1, 2, 3, 2, 4, 6}), 1e-7);
}

DEVICE_TEST(Ranks, FailuresAreSaidOnceAndEndAllWithTheirCode) {
  if (!exists(launcher)) GTEST_SKIP() << "built without MPI";
  Shell shell(device);
  shell.write("A.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1\n");
  const Finished bad = shell.run("solve A.mtx --json", on(3));
  EXPECT_EQ(bad.code, 2);
  EXPECT_THAT(bad.json()["error"].template get<std::string>(), HasSubstr("A.mtx"));
  EXPECT_EQ(bad.err.find("sparsa: "), bad.err.rfind("sparsa: "));

  const Finished cut = shell.run("solve diffusion2d:30 -ksp_type cg -ksp_max_it 2 -o x.mtx", on(3));
  EXPECT_EQ(cut.code, 1);
  EXPECT_THAT(cut.out, HasSubstr("DIVERGED_ITS"));
  EXPECT_FALSE(exists(shell / "x.mtx"));
}

DEVICE_TEST(Ranks, OtherCommandsRunOnce) {
  if (!exists(launcher)) GTEST_SKIP() << "built without MPI";
  EXPECT_EQ(Shell(device).run("info diffusion2d:5 --json", on(2)).json()["rows"], 25);
}

DEVICE_TEST(Ranks, APlainRunLoadsNoMpi) {
  const Finished finished = Shell(device).run("solve diffusion2d:5", "LD_DEBUG=files");
  EXPECT_THAT(finished.err, HasSubstr("libsparsa_core"));
  EXPECT_THAT(finished.err, testing::Not(HasSubstr("libmpi")));
}

}  // namespace
}  // namespace sparsa::test
