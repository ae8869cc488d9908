#include "problem/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <regex>

namespace sparsa::bench {
namespace {

/// Appends the columns of a row, in any order.
using Lister = std::function<void(Index row, std::vector<Index>& columns)>;

/// In [0.5, 1.5), and the same for an entry and its mirror image.
double weight(std::uint64_t i, std::uint64_t j) {
  const std::uint64_t key = (std::min(i, j) << 32 | std::max(i, j)) * 0x9e3779b97f4a7c15;
  return 0.5 + std::ldexp(static_cast<double>((key ^ key >> 29) * 0xbf58476d1ce4e5b9 >> 11), -53);
}

/// A square one is a graph's Laplacian with 1% more on its diagonal.
Shaped build(Shape shape, const Lister& list) {
  Shaped matrix{shape, {{{0}, {}}, {}}};
  auto& [pattern, values] = matrix.rows;
  std::vector<Index> columns;
  for (Index row = 0; row < shape.rows; ++row) {
    columns.clear();
    list(row, columns);
    std::ranges::sort(columns);
    double sum = 0;
    for (const Index column : columns) {
      values.push_back(-weight(row, column));
      if (column != row) sum -= values.back();
    }
    if (shape.rows == shape.cols)
      *(values.end() - (columns.end() - std::ranges::find(columns, row))) = 1.01 * sum + 0.01;
    pattern.items.insert(pattern.items.end(), columns.begin(), columns.end());
    pattern.offsets.push_back(std::ssize(values));
  }
  return matrix;
}

void add_run(Index first, Index last, Index count, std::vector<Index>& columns) {
  for (Index column = std::max(first, 0); column <= std::min(last, count - 1); ++column)
    columns.push_back(column);
}

Shaped shuffled(Index rows) {
  const auto n = static_cast<Index>(std::cbrt(rows + 0.5));
  std::vector<Index> number(Offset{n} * n * n);
  std::iota(number.begin(), number.end(), 0);
  std::ranges::shuffle(number, std::mt19937_64(1));
  std::vector<Index> node_of(number.size());
  for (Index node = 0; node < std::ssize(number); ++node) node_of[number[node]] = node;
  return build(
      {std::ssize(number), std::ssize(number)}, [&](Index row, std::vector<Index>& columns) {
        const Index node = node_of[row];
        columns.push_back(row);
        for (const Index stride : {1, n, n * n}) {
          if (node / stride % n > 0) columns.push_back(number[node - stride]);
          if (node / stride % n < n - 1) columns.push_back(number[node + stride]);
        }
      });
}

Shaped arrow(Index n) {
  return build({n, n}, [=](Index row, std::vector<Index>& columns) {
    add_run(row == n - 1 ? 0 : row - 1, row + 1, n - 1, columns);
    columns.push_back(n - 1);
  });
}

Shaped banded(Index n) {
  return build({n, n},
      [=](Index row, std::vector<Index>& columns) { add_run(row - 8, row + 8, n, columns); });
}

Shaped tall(Index rows) {
  const Index each = std::max(rows / 8000, 1);
  std::mt19937 random(1);
  return build({rows, Offset{8} * each}, [&](Index, std::vector<Index>& columns) {
    for (Index k = 0; k < 8; ++k) columns.push_back(k * each + static_cast<Index>(random() % each));
  });
}

Shaped quartic(Index rows) {
  const Index n = (static_cast<Index>(std::sqrt(rows)) - 1) / 4 * 4 + 1;
  const auto first = [](Index i) { return std::max(i - 1, 0) / 4 * 4; };
  const auto last = [=](Index i) { return std::min(i / 4 * 4 + 4, n - 1); };
  return build({Offset{n} * n, Offset{n} * n}, [&](Index row, std::vector<Index>& columns) {
    for (Index j = first(row / n); j <= last(row / n); ++j)
      add_run(j * n + first(row % n), j * n + last(row % n), n * n, columns);
  });
}

}  // namespace

std::optional<Shaped> shaped(std::string_view spec) {
  const std::map<std::string, Shaped (*)(Index)> kinds{{"shuffled", shuffled}, {"arrow", arrow},
      {"banded", banded}, {"tall", tall}, {"quartic", quartic}};
  std::match_results<std::string_view::iterator> part;
  if (!std::regex_match(spec.begin(), spec.end(), part, std::regex("([a-z]+):([1-9][0-9]{1,8})")))
    return {};
  const auto kind = kinds.find(part.str(1));
  if (kind == kinds.end()) return {};
  return kind->second(std::stoi(part.str(2)));
}

}  // namespace sparsa::bench
