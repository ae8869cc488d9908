#include "sparsa/options.hpp"

#include <unistd.h>

#include <fstream>

#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

TEST(Options, TakesItsOwnAndLeavesTheRest) {
  std::vector<std::string> words{"solve", "-ksp_monitor", "A.mtx", "-ksp_type", "CG", "-b", "b.mtx",
      "-ksp_rtol", "+1e-10", "-ksp_max_it", "1e5", "-ksp_converged_reason", "false",
      "-mat_cusparse_mult_storage_format", "ell", "--json"};
  const Options options = Options::take(words);
  EXPECT_THAT(words, testing::ElementsAre("solve", "A.mtx", "-b", "b.mtx", "--json"));
  EXPECT_EQ(options.method, Method::cg);
  EXPECT_EQ(options.rtol, 1e-10);
  EXPECT_EQ(options.max_iterations, 100'000);
  EXPECT_EQ(options.layout, Layout::ell);
  EXPECT_TRUE(options.monitor);
  EXPECT_FALSE(options.converged_reason);
}

TEST(Options, APrefixSelectsOneSolver) {
  const char* const text = "-ksp_type cg -flow_ksp_type bicg -heat_ksp_atol 2";
  EXPECT_EQ(Options::parse(text).method, Method::cg);
  EXPECT_EQ(Options::parse(text, "flow_").method, Method::bicg);
  EXPECT_EQ(Options::parse(text, "flow_").atol, 0);
}

TEST(Options, MistakesNameTheNearestChoice) {
  EXPECT_THAT([] { Options::parse("-ksp_rtoll 1e-3"); }, Refuses("-ksp_rtoll", "is -ksp_rtol"));
  EXPECT_THAT([] { Options::parse("-pc_type jacoby"); }, Refuses("jacoby", "nearest is jacobi"));
  EXPECT_THAT([] { Options::parse("-ksp_rtol 1,5e-3"); }, Refuses("-ksp_rtol", "'1,5e-3'"));
  EXPECT_THAT([] { Options::parse("-ksp_rtol -1e-3"); }, Refuses("-ksp_rtol", "at least 0"));
  EXPECT_THAT([] { Options::parse("-ksp_max_it 2.5"); }, Refuses("whole number"));
  EXPECT_THAT([] { Options::parse("-ksp_type -ksp_monitor"); }, Refuses("-ksp_type needs a value"));
}

TEST(Options, MethodsHavePetscsNames) {
  const Options options = Options::parse(
      "-ksp_type gmres -ksp_gmres_restart 7 -ksp_pc_side LEFT -ksp_gmres_modifiedgramschmidt "
      "-ksp_cg_type symmetric -ksp_chebyshev_eigenvalues -4,-0.5 -pc_type asm -sub_ksp_type "
      "preonly "
      "-sub_pc_type icc -sub_pc_factor_levels 2");
  EXPECT_EQ(Options::parse("-mat_mult_diag_storage_format ell -mat_mult_offdiag_storage_format csr")
                .layout,
      Layout::ell);
  EXPECT_EQ(options.gmres.restart, 7);
  EXPECT_EQ(options.gmres.refinement, Refinement::always);
  EXPECT_EQ(options.side, PcSide::left);
  EXPECT_EQ(options.cg_type, CgType::symmetric);
  EXPECT_EQ(options.chebyshev_eigenvalues.value_or(Interval{}).high, -0.5);
  EXPECT_EQ(options.preconditioner, Preconditioner::schwarz);
  EXPECT_EQ(options.sub.preconditioner, Preconditioner::icc);
  EXPECT_EQ(options.sub.factor.levels, 2);
  EXPECT_EQ(options.factor.levels, 0);
  EXPECT_THAT([] { Options::parse("-ksp_type bicgstab"); }, Refuses("bicgstab", "bcgs"));
  EXPECT_THAT([] { Options::parse("-sub_pc_typ ilu"); }, Refuses("is -sub_pc_type"));
  EXPECT_THAT([] { Options::parse("-ksp_gmres_restart 0"); }, Refuses("at least 1"));
  EXPECT_THAT([] { Options::parse("-ksp_chebyshev_eigenvalues -1,2"); }, Refuses("one sign"));
  EXPECT_THAT([] { Options::parse("-ksp_type fgmres -ksp_pc_side left"); }, Refuses("right only"));
}

TEST(Options, ATuningOptionWarnsOnce) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(Options::parse("-ksp_lag_norm -ksp_lag_norm true -ksp_type cg").method, Method::cg);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "sparsa: -ksp_lag_norm has no effect here\n");
}

TEST(Options, AFileIsReadWhereItIsNamed) {
  const std::string path = testing::TempDir() + "sparsa_options_" + std::to_string(getpid());
  std::ofstream(path)
      << "\xEF\xBB\xBF-ksp_type bicg # not cg\r\n\r\n# -ksp_atol 1\r\n-ksp_max_it\t5";
  const Options options = Options::parse("-ksp_type cg -options_file " + path + " -ksp_max_it 6");
  EXPECT_EQ(options.method, Method::bicg);
  EXPECT_EQ(options.atol, 0);
  EXPECT_EQ(options.max_iterations, 6);

  std::ofstream(path) << "-snes_type ls\nksp_rtol -heat_pc_type sor\n-mat_block_sise 3";
  testing::internal::CaptureStderr();
  static_cast<void>(Options::parse("-options_file " + path));
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
      "sparsa: ksp_rtol has no effect here\nsparsa: -mat_block_sise has no effect here\n");

  std::ofstream(path) << "-options_file " << path;
  EXPECT_THAT([&] { Options::parse("-options_file " + path); }, Refuses("includes itself"));
  std::filesystem::remove(path);
  EXPECT_THAT([&] { Options::parse("-options_file " + path); }, Refuses(path, "No such file"));
}

}  // namespace
}  // namespace sparsa::test
