// Orderings, matchings and fill, which see no values.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <future>

#include "factor/host/matching.hpp"
#include "factor/host/orderings.hpp"
#include "host_factor/patterns.hpp"

namespace sparsa::test {
namespace {

using detail::fill_levels;
using detail::HostCsr;
using detail::order_on_host;

HostCsr pattern_of(const Model& model) { return HostMatrix(model).pattern; }

Model shuffled(Random& random, const Model& model) {
  const std::vector<Index> order = random_order(random, model.shape.rows);
  return moved(model, order, order);
}

Offset bandwidth(const Model& model, Ordering ordering) {
  const auto places = detail::places_in(order_on_host(pattern_of(model).view(), ordering));
  Offset width = 0;
  for (const auto& [place, _] : moved(model, places, places).entries) {
    width = std::max(width, place.first - place.second);
  }
  return width;
}

/// By dense elimination.
HostCsr levels_by_definition(const Model& model, int limit) {
  const Offset n = model.shape.rows;
  std::vector level(n, std::vector<int>(n, 1 << 20));
  for (const auto& [place, _] : model.entries) level[place.first][place.second] = 0;
  Model kept{model.shape};
  for (Offset i = 0; i < n; ++i) {
    for (Offset j = 0; j < n; ++j) {
      for (Offset k = 0; k < std::min(i, j); ++k) {
        level[i][j] = std::min(level[i][j], level[i][k] + level[k][j] + 1);
      }
      if (level[i][j] <= limit) kept.entries[{i, j}] = 1;
    }
  }
  return pattern_of(kept);
}

TEST(HostOrdering, IsAPermutationOfAnyGraphEvenAnEmptyOrDiagonalOne) {
  for_seeds([](Random& random) {
    for (const Offset n : {Offset{0}, Offset{1}, uniform(random, 2, 150)}) {
      const HostCsr graph = pattern_of(plus_adjoint(scattered(random, n, uniform(random, 0, 3))));
      for (const Ordering ordering : {Ordering::rcm, Ordering::amd, Ordering::nd}) {
        std::vector<Index> order = order_on_host(graph.view(), ordering);
        std::ranges::sort(order);
        EXPECT_EQ(order, natural_order(n));
      }
    }
  });
}

TEST(HostOrdering, RcmRecoversTheBandsOfShuffledChainsAndGrids) {
  for_seeds([](Random& random) {
    Model chains = Model::laplacian(90);
    std::erase_if(chains.entries,
        [](const auto& entry) { return entry.first.first / 30 != entry.first.second / 30; });
    EXPECT_EQ(bandwidth(shuffled(random, chains), Ordering::rcm), 1);
    EXPECT_LE(bandwidth(shuffled(random, grid(12)), Ordering::rcm), 13);
  });
}

TEST(HostOrdering, AmdAndDissectionCutTheFill) {
  const HostCsr star = pattern_of(arrow(300));
  const HostCsr mesh = pattern_of(grid(60));
  for (const Ordering ordering : {Ordering::amd, Ordering::nd}) {
    const auto entries = [&](const HostCsr& graph) {
      return detail::predict_fill(graph.view(), order_on_host(graph.view(), ordering)).entries;
    };
    EXPECT_EQ(entries(star), 299);
    EXPECT_LT(entries(mesh), 60 * 60 * 60 / 3) << "a band holds 60^3";
  }
}

TEST(HostOrdering, DissectionIsTheSameInEveryThreadAndSparesTheCallersGenerator) {
  const HostCsr mesh = pattern_of(grid(60));
  const auto dissect = [&] { return order_on_host(mesh.view(), Ordering::nd); };
  srandom(7);
  const long draw = ::random();
  srandom(7);
  const std::vector<Index> alone = dissect();
  EXPECT_EQ(::random(), draw);
  std::vector<std::future<std::vector<Index>>> threads(4);
  for (auto& thread : threads) thread = std::async(std::launch::async, dissect);
  for (auto& thread : threads) EXPECT_EQ(thread.get(), alone);
}

TEST(HostOrdering, PredictedFillIsThatOfElimination) {
  for_seeds([](Random& random) {
    const Model model = plus_adjoint(scattered(random, 40, 2));
    const std::vector<Index> order = random_order(random, 40);
    const HostCsr graph = pattern_of(moved(model, order, order));
    EXPECT_EQ(2 * detail::predict_fill(graph.view(), order).entries + 40,
        levels_by_definition(model, 40).offsets.back());
  });
}

TEST(FillLevels, MatchesTheDefinition) {
  for_seeds([](Random& random) {
    const Model model = scattered(random, uniform(random, 0, 40), uniform(random, 0, 3));
    for (const int levels : {0, 1, 2, 5, std::numeric_limits<int>::max()}) {
      const HostCsr filled = fill_levels(pattern_of(model).view(), levels);
      const HostCsr expected = levels_by_definition(model, std::min(levels, 40));
      EXPECT_EQ(filled.offsets, expected.offsets);
      EXPECT_EQ(filled.columns, expected.columns);
    }
  });
}

TEST(FillLevels, ADenseLastRowCostsNoMoreThanItsLength) {
  constexpr Index n = 500'000;
  HostCsr pattern{{0}, {}};
  for (Index i = 0; i + 1 < n; ++i) {
    pattern.columns.insert(pattern.columns.end(), {i, n - 1});
    pattern.offsets.push_back(std::ssize(pattern.columns));
  }
  for (Index j = 0; j < n; ++j) pattern.columns.push_back(j);
  pattern.offsets.push_back(std::ssize(pattern.columns));
  EXPECT_EQ(fill_levels(pattern.view(), 3).columns, pattern.columns);
}

TEST(Matching, IsTheCheapestOfAllPermutations) {
  constexpr Index n = 7;
  constexpr int absent = 1000;
  for_seeds([](Random& random) {
    const HostCsr pattern = pattern_of(scattered(random, n, 5));
    std::vector<int> costs;
    std::vector cost(n, std::vector<int>(n, int{absent}));
    const auto view = pattern.view();
    for (Index i = 0; i < n; ++i) {
      for (const Index j : view.row(i)) {
        costs.push_back(cost[i][j] = static_cast<int>(uniform(random, -9, 9)));
      }
    }
    const auto total = [&](const std::vector<Index>& rows) {
      int sum = 0;
      for (Index j = 0; j < n; ++j) sum += cost[rows[j]][j];
      return sum;
    };
    int least = absent;
    std::vector<Index> rows = natural_order(n);
    for (bool more = true; more; more = std::ranges::next_permutation(rows).found) {
      least = std::min(least, total(rows));
    }
    const auto found = std::get<0>(detail::cheapest_matching(pattern.view(), costs));
    EXPECT_TRUE(std::ranges::is_permutation(found, rows));
    EXPECT_EQ(total(found), least);
  });
}

}  // namespace
}  // namespace sparsa::test
