#include <fmt/core.h>

#include "cli/shell.hpp"
#include "sparsa/io.hpp"

namespace sparsa::test {
namespace {

using testing::HasSubstr;

constexpr Value i{0, 1};

/// T.mtx and b.mtx, whose solution is (1, 2, 3).
void save_system(Shell& shell) {
  shell.save_matrix("T.mtx", {{4, -1, 0}, {-2, 4, -1}, {0, -2, 4}});
  shell.save_vector("b.mtx", {2, 3, 8});
}

DEVICE_TEST(SolveCommand, ReportsEveryKeyAndTakesPetscsStepCount) {
  const Finished finished = Shell(device).run(
      "solve diffusion3d:32 -ksp_type cg -pc_type jacobi -ksp_norm_type unpreconditioned --json");
  ASSERT_EQ(finished.code, 0) << finished.err;
  const auto json = finished.json();
  EXPECT_EQ(json.at("converged"), true);
  EXPECT_EQ(json.at("reason"), "CONVERGED_RTOL");
  EXPECT_NEAR(json.value("iterations", 0), 107, 2);
  EXPECT_LE(json.at("relative_residual"), 1e-8);
  EXPECT_LE(json.at("backward_error"), 1e-7);
  EXPECT_EQ(json.at("method"), "cg");
  EXPECT_EQ(json.at("preconditioner"), "jacobi");
  EXPECT_EQ(json.at("device"), device.name());
  EXPECT_GT(json.at("setup_seconds"), 0);
  EXPECT_GT(json.at("solve_seconds"), 0);
  EXPECT_EQ(json.at("right_hand_side"), "A times a seeded random vector");
}

SCALAR_TEST(SolveCommand, WritesTheSolutionOfEachColumn) {
  Shell shell(device);
  save_system(shell);
  shell.save_vector("B.mtx", {2, 3, 8, 3, 1, 2}, 2);
  const std::string scalar(scalar_name<T>);
  const Finished finished = shell.run("solve T.mtx -b B.mtx -o X.gz --json --scalar " + scalar);
  ASSERT_EQ(finished.code, 0) << finished.err;
  EXPECT_EQ(finished.json().at("scalar"), scalar);
  EXPECT_EQ(finished.json().at("columns").size(), 2);
  EXPECT_LT(relative_error(shell.load("X.gz"), {1, 2, 3, 1, 1, 1}), 1e-4);
}

DEVICE_TEST(SolveCommand, CoordinatesGiveMultigridSixModesOnEachAggregate) {
  Shell shell(device);
  Values xyz;
  for (const int spacing : {1, 6, 36}) {
    for (int node = 0; node < 216; ++node) xyz.emplace_back(node / spacing % 6);
  }
  shell.save_vector("xyz.mtx", xyz, 3);
  const auto coarse_rows = [&](const std::string& words) {
    const Finished finished = shell.run("solve elasticity3d:6 -pc_type gamg -ksp_view " + words);
    EXPECT_EQ(finished.code, 0) << finished.err;
    const std::string lead = "level 1: rows=";
    return std::stoi(finished.out.substr(finished.out.find(lead) + lead.size()));
  };
  EXPECT_EQ(coarse_rows("--coordinates xyz.mtx"), 2 * coarse_rows("-mat_block_size 3"));
  shell.expect_refusal("solve elasticity3d:5 --coordinates xyz.mtx", {"xyz.mtx", "216 x 3", "375"});
  shell.expect_refusal("solve elasticity3d:6 --near-null-space xyz.mtx", {"xyz.mtx", "648 rows"});
}

DEVICE_TEST(SolveCommand, ARectangularSystemGetsLeastSquares) {
  Shell shell(device);
  shell.save_matrix("A.mtx", {{1, 1, 1}, {0, 1, 2}});
  shell.save_vector("b.mtx", {0, 0, 3});
  shell.save_vector("x0.mtx", {1, 1});
  const auto json =
      shell.run("solve A.mtx --transpose -b b.mtx --x0 x0.mtx -o x.mtx --json").json();
  EXPECT_EQ(json.at("reason"), "CONVERGED_RTOL_NORMAL");
  EXPECT_LT(relative_error(shell.load("x.mtx"), {-0.5, 1.5}), 1e-7);
  EXPECT_EQ(shell.run("solve A.mtx").code, 0);
}

DEVICE_TEST(SolveCommand, TheDefaultSaysWhatItTried) {
  Shell shell(device);
  shell.save_matrix("A.mtx", {{0, 1}, {2, 0}});
  const auto json = shell.run("solve A.mtx --json").json();
  EXPECT_EQ(json.at("preconditioner"), "lu");
  EXPECT_EQ(json.at("abandoned").at(0).at("reason"), "DIVERGED_PC_FAILED");
  EXPECT_THAT(shell.run("solve A.mtx").out, HasSubstr("tried     bcgs, preconditioner ilu"));
}

DEVICE_TEST(SolveCommand, PlotsAFailedSolveToo) {
  Shell shell(device);
  shell.save_matrix("<A>.mtx", {{1, 2}, {2, 1}});
  EXPECT_EQ(shell.run("solve '<A>.mtx' -ksp_type richardson --plot h.svg").code, 1);
  EXPECT_THAT(shell.read("h.svg"), testing::AllOf(HasSubstr("&#60;A&#62;.mtx: richardson"),
                                       HasSubstr(">1e4<"), HasSubstr("<polyline points=\"80.0,")));
}

DEVICE_TEST(SolveCommand, CtrlCEndsItWithAReportAndNoSolution) {
  const Shell shell(device);
  // The monitor's first line shows that the solve has begun.
  const Finished finished = shell.run(
      "solve diffusion2d:300 -ksp_type richardson -ksp_max_it 200000 -ksp_monitor -o x.mtx",
      "{ (until [ -s .out ]; do sleep 0.02; done; kill -INT $$) & } && exec env "
      "--default-signal=INT");
  EXPECT_EQ(finished.code, -1);
  EXPECT_THAT(finished.out, HasSubstr("DIVERGED_USER"));
  EXPECT_FALSE(std::filesystem::exists(shell.path() / "x.mtx"));
}

DEVICE_TEST(SolveCommand, SolvesWithTheTransposeOrAdjoint) {
  Shell shell(device);
  shell.save_matrix("Z.mtx", {{1. + 2. * i, 3}, {4. * i, 5. - i}});
  for (const auto& [flag, b] :
      std::map<std::string, Values>{{"--transpose", {-3. + 2. * i, 4. + 5. * i}},
          {"--adjoint", {5. - 2. * i, 2. + 5. * i}}}) {
    shell.save_vector("b.mtx", b);
    ASSERT_EQ(shell.run("solve Z.mtx -b b.mtx -o x.mtx " + flag).code, 0);
    EXPECT_LT(relative_error(shell.load("x.mtx"), {1, i}), 1e-7) << flag;
  }
}

DEVICE_TEST(SolveCommand, AComplexRightHandSideMakesTheSolveComplex) {
  Shell shell(device);
  save_system(shell);
  shell.save_vector("c.mtx", {2. * i, 3. * i, 8. * i});
  const Finished finished = shell.run("solve T.mtx -b c.mtx -o x.mtx");
  EXPECT_THAT(finished.out, testing::AllOf(HasSubstr("c128"), HasSubstr("b is c.mtx")));
  EXPECT_LT(relative_error(shell.load("x.mtx"), {i, 2. * i, 3. * i}), 1e-7);
  shell.expect_refusal("solve T.mtx -b c.mtx --scalar f64", {"c.mtx", "complex"});
}

DEVICE_TEST(SolveCommand, TakesTheFilesOwnRightHandSideUnlessGivenOne) {
  Shell shell(device);
  save_system(shell);
  write_system(shell / "S.petsc",
      System<T>{read_matrix<T>(shell / "T.mtx", device), read_vector<T>(shell / "b.mtx", device)});
  ASSERT_EQ(shell.run("convert S.petsc S.bin").code, 0);
  EXPECT_EQ(
      shell.run("solve - -o x.npy --json <S.bin").json().at("right_hand_side"), "the file's own");
  EXPECT_LT(relative_error(shell.load("x.npy"), {1, 2, 3}), 1e-7);
  shell.save_vector("c.mtx", {3. * i, i, 2. * i});
  ASSERT_EQ(shell.run("solve S.petsc -b c.mtx -o x.npy").code, 0);
  EXPECT_LT(relative_error(shell.load("x.npy"), {i, i, i}), 1e-7);
  shell.write("wide.txt", "1 2\n1 2\n1 2\n");
  shell.expect_refusal("solve S.petsc --x0 wide.txt", {"wide.txt", "must be 3 x 1"});
  EXPECT_THAT(shell.run("convert S.petsc S.mtx").out, HasSubstr("right-hand side is left out"));
}

DEVICE_TEST(SolveCommand, AnUntestedSolutionIsCalledSo) {
  const Finished finished =
      Shell(device).run("solve diffusion2d:9 -ksp_type preonly -pc_type jacobi -o x.mtx");
  EXPECT_THAT(
      finished.err, HasSubstr("x.mtx holds x after fixed work with no test of convergence"));
}

DEVICE_TEST(SolveCommand, AnExactGuessTakesNoStep) {
  Shell shell(device);
  save_system(shell);
  shell.save_vector("x.mtx", {1, 2, 3});
  EXPECT_EQ(
      shell.run("solve T.mtx -b b.mtx --x0 x.mtx -o x.mtx --json").json().at("iterations"), 0);
  EXPECT_EQ(shell.load("x.mtx"), (Values{1, 2, 3}));
}

DEVICE_TEST(SolveCommand, AFailureWritesNoSolution) {
  Shell shell(device);
  shell.write("x.mtx", "old");
  const std::string command = "solve diffusion2d:20 -ksp_max_it 3 -o x.mtx";
  const Finished finished = shell.run(command);
  EXPECT_EQ(finished.code, 1);
  EXPECT_THAT(finished.out, testing::AllOf(HasSubstr("NOT CONVERGED after 3 iterations"),
                                HasSubstr("DIVERGED_ITS"), HasSubstr("x.mtx is left as it was")));
  EXPECT_THAT(finished.err, HasSubstr("x.mtx was not written"));
  EXPECT_EQ(shell.run(command + " --json").json().at("output"), nullptr);
  EXPECT_EQ(shell.run(command + " -ksp_error_if_not_converged").code, 1);
  EXPECT_EQ(shell.read("x.mtx"), "old");
}

DEVICE_TEST(SolveCommand, JsonSurvivesMonitorsNansAndOddNames) {
  Shell shell(device);
  save_system(shell);
  const Finished monitored =
      shell.run("solve T.mtx -ksp_monitor -ksp_converged_reason -log_view --json");
  EXPECT_EQ(monitored.json().at("converged"), true);
  EXPECT_THAT(monitored.err, testing::AllOf(HasSubstr("KSP Residual norm"), HasSubstr("CONVERGED_"),
                                 HasSubstr("MatLoad")));

  shell.save_vector("\xff.mtx", {1, not_a_number<double>, 1});
  const Finished finished = shell.run("solve T.mtx -b \xff.mtx --json");
  EXPECT_EQ(finished.code, 1);
  EXPECT_EQ(finished.json().at("relative_residual"), nullptr);
  EXPECT_EQ(finished.json().at("right_hand_side"), "\xef\xbf\xbd.mtx");
}

DEVICE_TEST(SolveCommand, StandardOutputCanTakeTheSolutionAlone) {
  Shell shell(device);
  save_system(shell);
  const Finished finished =
      shell.run("solve T.mtx -b /dev/stdin -o /dev/stdout -ksp_monitor <b.mtx");
  EXPECT_THAT(finished.err, HasSubstr("converged"));
  EXPECT_LT(relative_error(shell.load(".out"), {1, 2, 3}), 1e-7);
  EXPECT_EQ(shell.run("solve T.mtx -o /dev/stdout --json").code, 2);
}

DEVICE_TEST(SolveCommand, BadInputIsNamed) {
  Shell shell(device);
  save_system(shell);
  shell.save_matrix("wide.mtx", {{1, 2}});
  shell.save_vector("short.mtx", {1, 2});
  shell.write("bad.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 one\n");
  shell.expect_refusal("solve absent.mtx", {"absent.mtx", "No such file"});
  shell.expect_refusal("solve bad.mtx", {"bad.mtx, line 3", "'one'"});
  shell.expect_refusal("solve wide.mtx -ksp_type cg", {"wide.mtx", "1 x 2", "square"});
  shell.expect_refusal("solve T.mtx -b short.mtx", {"short.mtx", "2 x 1", "3 rows"});
  shell.expect_refusal("solve T.mtx --x0 short.mtx", {"short.mtx", "3 x 1"});
  shell.expect_refusal("solve bad.mtx -o absent/x.mtx", {"absent/x.mtx", "cannot write"});
  shell.expect_refusal("solve T.mtx -o ''", {"cannot write"});
  shell.expect_refusal("solve T.mtx -b ''", {"cannot open"});
  shell.expect_refusal("solve T.mtx -ksp_tpye cg", {"-ksp_type"});
  shell.expect_refusal("solve T.mtx -output", {"unknown option -output"});
  shell.expect_refusal("solve T.mtx --transpose --adjoint", {"--transpose"});
}

DEVICE_TEST(SolveCommand, ApplicationMatricesConverge) {
  if (data_path("").empty()) GTEST_SKIP() << "SPARSA_TEST_DATA is not set";
  for (const auto& [matrix, method] : std::map<std::string, std::string>{
           {"rail_79841_negA", "cg"}, {"mhd1280b", "cg"}, {"young1c", "bicg"}}) {
    const std::string file = absolute(data_path("matrices") / (matrix + ".mtx.gz"));
    const Finished finished = Shell(device).run(
        fmt::format("solve '{}' -pc_type jacobi --json -ksp_type {}", file, method));
    ASSERT_EQ(finished.code, 0) << finished.out;
    EXPECT_LE(finished.json().at("relative_residual"), 1e-8) << matrix;
  }
}

}  // namespace
}  // namespace sparsa::test
