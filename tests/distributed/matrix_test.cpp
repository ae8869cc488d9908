#include <algorithm>
#include <numeric>

#include "distributed/world.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/matrix_ops.hpp"

namespace sparsa::test {
namespace {

constexpr std::array layouts{Layout::automatic, Layout::csr, Layout::ell, Layout::dia, Layout::hyb};

SCALAR_TEST(Distributed, MultipliesAsTheWholeDoesAndFollowsNewValues) {
  for_seeds([&](Random& random) {
    Model model = random_model<T>(random);
    const Split rows = Split::at_random(random, model.shape.rows);
    const Split cols = Split::at_random(random, model.shape.cols);
    auto A = distribute<T>(model, rows, cols, device);
    EXPECT_EQ(A.shape(), model.shape);
    EXPECT_EQ(A.nnz(), std::ssize(model.entries));
    A.diagonal_block().set_layout(layouts[uniform(random, 0, 4)]);
    A.off_diagonal_block().set_layout(layouts[uniform(random, 0, 4)]);

    for (int round = 0; round < 2; ++round) {
      for (const Op op : all_ops) {
        const Model map = model.under(op);
        const Offset columns = uniform(random, 1, 3);
        const Values x = random_values<T>(random, map.shape.cols * columns);
        Values y = random_values<T>(random, map.shape.rows * columns);
        const Split& of_y = op == Op::plain ? rows : cols;
        Vector<T> out = distribute<T>(y, of_y, device, columns);
        multiply<T>(
            2, {A, op}, distribute<T>(x, op == Op::plain ? cols : rows, device, columns), -3, out);
        const Values product = x.empty() ? Values(y.size()) : map.times(x);
        for (std::size_t i = 0; i < y.size(); ++i) y[i] = 2.0 * product[i] - 3.0 * y[i];
        EXPECT_EQ(values_of(out), of_y.part(y));
      }
      for (auto& [at, value] : model.entries) value = random_values<T>(random, 1)[0];
      A.set_values(as<T>(OwnCsr(model, rows).values));
    }
  });
}

SCALAR_TEST(Distributed, DotsAndNormsCoverAllRanks) {
  Random random(1);
  const Split rows = Split::at_random(random, 4);
  const Vector<T> x = distribute<T>({1, -2, 2, 4}, rows, device);
  EXPECT_EQ(dot(world(), x, distribute<T>({1, 1, 1, 1}, rows, device)), T(5));
  EXPECT_EQ(norm(world(), x, Norm::one), 9);
  EXPECT_NEAR(norm(world(), x), 5, 10 * epsilon<T>);
  EXPECT_EQ(norm(world(), x, Norm::infinity), 4);
}

SCALAR_TEST(Distributed, ScatterAndGatherKeepTheOriginalOrder) {
  for_seeds([&](Random& random) {
    const Model model = random_model<T>(random);
    const Matrix<T> whole = matrix_of<T>(model, Device::cpu());
    const bool is_first = world().rank() == 0;
    const auto A = scatter(world(), is_first ? &whole : nullptr, device);
    const Values x = random_values<T>(random, 2 * model.shape.cols);
    const Vector<T> whole_x = vector_of<T>(x, Device::cpu(), 2);
    Vector<T> y = A.left_vector(2);
    multiply(A, scatter(A.cols(), is_first ? &whole_x : nullptr, device), y);
    const auto product = gather(A.rows(), y);
    EXPECT_EQ(product.has_value(), is_first);
    if (!product) return;
    EXPECT_EQ(values_of(*product), x.empty() ? Values(2 * model.shape.rows) : model.times(x));
  });
}

DEVICE_TEST(Distributed, ScatterFindsTheGridInAShuffledMatrixAndKeepsNodesWhole) {
  const Matrix<T> grid = generate<T>("elasticity3d:10", Device::cpu());
  std::vector<Index> nodes(1000);
  std::iota(nodes.begin(), nodes.end(), 0);
  std::ranges::shuffle(nodes, Random(1));
  std::vector<Index> order;
  for (const Index node : nodes) order.insert(order.end(), {3 * node, 3 * node + 1, 3 * node + 2});
  const Matrix<T> shuffled = permute(grid, order, order);
  const auto A = scatter(world(), &shuffled, device, 3);

  // In order, a rank would use nearly all other rows. Two planes of the cube have 600.
  EXPECT_LT(A.ghosts().size(), 700);
  EXPECT_NEAR(A.rows().count(), 3000.0 / world().size(), 450.0 / world().size());
  for (Offset row = 0; row < A.rows().count(); ++row)
    EXPECT_EQ(A.rows().original_of(row) % 3, row % 3);

  const Vector<T> x = random_vector<T>({3000, 1}, Device::cpu());
  Vector<T> y = A.left_vector();
  multiply(A, scatter(A.cols(), &x, device), y);
  if (const auto product = gather(A.rows(), y)) {
    EXPECT_LT(relative_error(values_of(*product), model_of(shuffled).times(values_of(x))), 1e-14);
  }
}

DEVICE_TEST(Distributed, GeneratesTheMatrixThatOneProcessDoes) {
  for (const char* spec : {"diffusion2d:1", "convection3d:5", "diffusion27:3", "elasticity3d:1",
           "elasticity3d:4", "rmat:9"}) {
    const Model model = model_of(generate<T>(spec, Device::cpu()));
    const auto A = generate<T>(world(), spec, device);
    const Vector<T> x = random_vector<T>({model.shape.cols, 1}, Device::cpu());
    Vector<T> y = A.left_vector();
    multiply(A, scatter(A.cols(), &x, device), y);
    EXPECT_EQ(A.nnz(), std::ssize(model.entries)) << spec;
    if (const auto product = gather(A.rows(), y)) {
      EXPECT_LT(relative_error(values_of(*product), model.times(values_of(x))), 1e-14) << spec;
    }
  }
}

DEVICE_TEST(Distributed, ColumnsOfTheWholeAre64Bit) {
  constexpr Offset each = 2'000'000'000;
  const Offset last = each * world().size() - 1;
  const auto A =
      from_csr<T>(world(), {1, each}, std::array{0, 1}, std::array{last}, std::array{T{1}}, device);
  EXPECT_EQ(A.shape(), (Shape{world().size(), last + 1}));
  const bool is_last = world().rank() == world().size() - 1;
  EXPECT_EQ(std::vector(A.ghosts().begin(), A.ghosts().end()),
      std::vector<Offset>(is_last ? 0 : 1, last));
}

DEVICE_TEST(Distributed, BadInputOnOneRankIsRefusedOnAll) {
  const bool is_last = world().rank() == world().size() - 1;
  const std::string place = world().is_alone() ? "" : "rank " + std::to_string(world().size() - 1);
  const auto with_column = [&](Offset column) {
    return from_csr<T>(
        world(), {1, 1}, std::array{0, 1}, std::array{is_last ? column : 0}, {}, device);
  };
  EXPECT_THAT([&] { return with_column(99); }, Refuses(place, "columns[0] is 99"));
  EXPECT_THAT([&] { return with_column(-1); }, Refuses(place, "columns[0] is -1"));
  EXPECT_EQ(with_column(0).nnz(), world().size());

  const auto from_blocks = [&] {
    const std::vector<Offset> ghosts(is_last ? 1 : 0, world().rank());
    return DistributedMatrix<T>(world(), matrix_of<T>({{1, 1}}, device),
        matrix_of<T>({{1, std::ssize(ghosts)}}, device), ghosts);
  };
  EXPECT_THAT(from_blocks, Refuses(place, "ghosts[0]"));
  EXPECT_THAT([&] { return scatter<T>(world(), nullptr, device); }, Refuses("rank 0 must give"));
  EXPECT_THAT(
      [&] { return generate<T>(world(), "diffusion3d:0", device); }, Refuses("diffusion3d:0"));

  const auto A = with_column(0);
  Vector<T> y = A.left_vector();
  EXPECT_THAT([&] { multiply(A, Vector<T>(2, device), y); }, Refuses("x is 2 x 1"));
}

}  // namespace
}  // namespace sparsa::test
