#include <gtest/gtest.h>

#include <thread>

#include "sparsa/sparsa.hpp"
#include "support/cuda/streams.cuh"

namespace sparsa::test {
namespace {

using SolverStreams = OnOwnStream;

std::vector<double> solve_on(const Device& device, const char* options) {
  const Matrix<double> A = generate<double>("diffusion3d:24", device);
  const Vector<double> b = random_vector<double>({A.rows(), 1}, device);
  Vector<double> x = A.right_vector();
  EXPECT_TRUE(Solver(A, Options::parse(options)).solve(b, x).converged()) << options;
  return x.to_host();
}

TEST_F(SolverStreams, ThreadsWithStreamsOfTheirOwnGetTheBitsOfOneAlone) {
  const std::array all_options{"-ksp_type cg -pc_type gamg", "-ksp_type bcgs -pc_type ilu",
      "-ksp_type gmres -pc_type jacobi", "-ksp_type cg -pc_type icc"};
  std::array<std::vector<double>, all_options.size()> found;
  {
    std::array<std::jthread, all_options.size()> threads;
    for (std::size_t k = 0; k < threads.size(); ++k) {
      threads[k] = std::jthread([&, k] {
        const OwnedStream own = make_stream();
        for (int turn = 0; turn < 3; ++turn)
          found[k] = solve_on(Device::cuda(0, own.get()), all_options[k]);
      });
    }
  }
  for (std::size_t k = 0; k < found.size(); ++k)
    EXPECT_EQ(found[k], solve_on(device, all_options[k]));
}

}  // namespace
}  // namespace sparsa::test
