#include <gtest/gtest.h>

#include <thread>

#include "sparsa/sparsa.hpp"
#include "support/cuda/streams.cuh"

namespace sparsa::test {
namespace {

using SolverStreams = OnOwnStream;

/// Memory passes between streams, so each solve has other values for a stale read to find.
std::vector<double> solve_on(const Device& device, const char* options, std::size_t number) {
  Matrix<double> A = generate<double>("diffusion3d:24", device);
  shift(A, 1e-3 * static_cast<double>(number));
  const Vector<double> b = random_vector<double>({A.rows(), 1}, device);
  Vector<double> x = A.right_vector();
  EXPECT_TRUE(Solver(A, Options::parse(options)).solve(b, x).converged()) << options;
  return x.to_host();
}

TEST_F(SolverStreams, ThreadsWithStreamsOfTheirOwnGetTheBitsOfOneAlone) {
  const std::array all_options{"-ksp_type cg -pc_type gamg", "-ksp_type bcgs -pc_type ilu",
      "-ksp_type gmres -pc_type jacobi", "-ksp_type cg -pc_type icc"};
  std::array<std::vector<double>, 3 * all_options.size()> found;
  {
    std::array<std::jthread, all_options.size()> threads;
    for (std::size_t k = 0; k < threads.size(); ++k) {
      threads[k] = std::jthread([&, k] {
        const OwnedStream own = make_stream();
        for (std::size_t i = k; i < found.size(); i += threads.size())
          found[i] = solve_on(Device::cuda(0, own.get()), all_options[k], i);
      });
    }
  }
  for (std::size_t i = 0; i < found.size(); ++i)
    EXPECT_EQ(found[i], solve_on(device, all_options[i % all_options.size()], i));
}

}  // namespace
}  // namespace sparsa::test
