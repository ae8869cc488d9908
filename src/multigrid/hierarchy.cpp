#include "multigrid/hierarchy.hpp"

#include "backend/fail.hpp"
#include "backend/log.hpp"

namespace sparsa::detail {
namespace {

/// About where another level starts to cost less than inverting this one.
int default_coarse_limit(const Device& device) { return device.is_cuda() ? 128 : 64; }

template <Scalar T>
Vector<T> own_modes(const Matrix<T>& A, const Vector<T>* given, int block) {
  if (A.rows() % block != 0)
    fail("-mat_block_size {} does not divide the matrix's {} rows", block, A.rows());
  if (given == nullptr) return constant_modes<T>(A.rows(), block, A.device());
  return {given->shape(), given->read(Side::device), A.device()};
}

}  // namespace

template <Scalar T>
Hierarchy<T>::Hierarchy(
    const Matrix<T>& A, const Vector<T>* modes, int block, const MultigridOptions& options)
    : modes_(own_modes(A, modes, block)) {
  const Logged logged("PCGAMGSetUp", A.device());
  const int limit = std::min(options.coarse_limit.value_or(default_coarse_limit(A.device())),
      largest_inverted(A.device()));
  levels.emplace_back(A, Depth::finest);
  while (levels.back().A.rows() > limit && std::ssize(levels) < options.max_levels &&
         coarsen(block, options)) {
    block = modes_.cols();
  }
  if (options.coarse_solve == CoarseSolve::inverse &&
      levels.back().A.rows() <= largest_inverted(A.device()))
    inverse.emplace(levels.back());
  refresh_last();
}

template <Scalar T>
bool Hierarchy<T>::coarsen(int block, const MultigridOptions& options) {
  Level<T>& fine = levels.back();
  fine.estimate_spectrum();
  const int modes = modes_.cols();
  const auto coarsen_by = [&](std::optional<double> threshold) {
    const bool is_scalar = !threshold && modes == 1 && block == 1;
    Graph graph = node_graph(fine.scaled, block, is_scalar ? Couplings::negative : Couplings::all);
    if (fine.spectrum.roundness > 0.01) graph = both_ways(graph);
    const Graph strong = strong_part(std::move(graph), threshold);
    const Aggregates aggregates = aggregate(strong);
    const Offset unknowns = Offset{aggregates.count} * modes;
    if (unknowns == 0 || 4 * unknowns > 3 * Offset{fine.A.rows()}) return false;
    coarsenings.emplace_back(fine, strong, aggregates, modes, options.prolongator_smooths);
    return true;
  };
  // Strong couplings alone may make aggregates too small for several modes.
  if (!coarsen_by(options.threshold) && (modes == 1 || !coarsen_by(0))) return false;
  coarsenings.back().refresh(fine, modes_on(levels.size() - 1));
  levels.emplace_back(coarsenings.back().coarse(), Depth::coarse);
  return true;
}

template <Scalar T>
void Hierarchy<T>::refresh_last() {
  inverse ? inverse->refresh(levels.back()) : levels.back().estimate_spectrum();
}

template <Scalar T>
void Hierarchy<T>::refresh() {
  const Logged logged("PCGAMGRefresh", modes_.device());
  for (std::size_t level = 0; level < levels.size(); ++level) {
    levels[level].refresh();
    if (level == coarsenings.size()) break;
    levels[level].estimate_spectrum();
    coarsenings[level].refresh(levels[level], modes_on(level));
  }
  refresh_last();
}

/// Rounding a cycle's vectors adds errors whose energy is eps^2 times the condition number, as the
/// coarse matrices themselves are formed in full precision. Rounding the inverse adds eps^2 times
/// the square of its own. That stays below 1e-5 here, and the scaled vectors far within range.
template <Scalar T>
bool Hierarchy<T>::suits_single(double most_condition) const {
  const double last = inverse ? 1 / inverse->smallest_pivot : 1;
  double condition = last;
  for (std::size_t level = 1; level < levels.size(); ++level) {
    const double rest = level + 1 == levels.size() ? last : 1;
    condition = std::max(condition, levels[level].largest_inverse * rest);
  }
  return condition < most_condition && last < 3e4 &&
         std::max(levels[0].largest_diagonal, levels[0].largest_inverse) < 1e20;
}

template <Scalar T>
std::string Hierarchy<T>::description() const {
  std::string text;
  double entries = 0;
  for (std::size_t number = 0; const Level<T>& level : levels) {
    text += fmt::format("    level {}: rows={}, nonzeros={}{}\n", number++, level.A.rows(),
        level.A.nnz(), inverse && &level == &levels.back() ? ", inverted" : "");
    entries += static_cast<double>(level.A.nnz());
  }
  return text + fmt::format("    operator complexity {:.3f}\n",
                    entries / static_cast<double>(std::max<Offset>(levels[0].A.nnz(), 1)));
}

SPARSA_INSTANTIATE_CLASS(Hierarchy);

}  // namespace sparsa::detail
