// A power-law graph (Chakrabarti, Zhan and Faloutsos, SDM 2004) as a diagonally dominant matrix.
#include "backend/patterns.hpp"
#include "io/generate/models.hpp"
#include "io/generate/random.hpp"
#include "matrix/arrangement.hpp"
#include "matrix/state.hpp"

namespace sparsa::detail {
namespace {

/// row 2^scale + column. Each bit picks a quadrant, with probabilities .57, .19, .19 and .05.
SPARSA_SHARED std::uint64_t draw_edge(Offset draw, int scale) {
  std::uint64_t row = 0;
  std::uint64_t column = 0;
  for (int bit = 0; bit < scale; ++bit) {
    const double u = uniform(32 * draw + bit);
    const int quadrant = (u >= 0.57) + (u >= 0.76) + (u >= 0.95);
    row = 2 * row + quadrant / 2;
    column = 2 * column + quadrant % 2;
  }
  return row << scale | column;
}

/// The diagonal and the drawn edges, without repeats.
std::shared_ptr<const Pattern> rmat_pattern(Size size, const Device& device) {
  const int scale = size.n;
  const Offset rows = Offset{1} << scale;
  const Offset draws = rows * (Offset{size.edges} + 1);
  Buffer<std::uint64_t> keys(device, draws);
  std::uint64_t* drawn = keys.data();
  for_each(device, draws,
      SPARSA_KERNEL((Offset i), { drawn[i] = i < rows ? i * rows + i : draw_edge(i, scale); }));
  return arrange(KeyFormat({rows, rows}), std::move(keys)).pattern;
}

}  // namespace

template <Scalar T>
Matrix<T> rmat(Size size, const Device& device) {
  std::shared_ptr<const Pattern> pattern = rmat_pattern(size, device);
  const PatternView A = pattern->view();
  Buffer<T> values(device, A.nnz);
  Number<T>* value = numbers(values);
  const auto weigh = SPARSA_KERNEL((Index row, Offset entry), {
    const double weight = coefficient(Offset{row} << 32 | A.columns[entry]);
    if (A.columns[entry] != row) value[entry] = narrow<T>(-weight);
    return weight;
  });
  reduce_segments(device, A.by_rows(), weigh,
      SPARSA_KERNEL((Index row, double sum), { value[A.find(row, row)] = narrow<T>(sum); }));
  return make_matrix(std::move(pattern), std::move(values));
}

SPARSA_INSTANTIATE(rmat);

}  // namespace sparsa::detail
