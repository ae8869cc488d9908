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
  const int limit =
      std::min(options.coarse_limit.value_or(default_coarse_limit(A.device())), largest_inverted);
  levels.emplace_back(A, Depth::finest);
  while (levels.back().A.rows() > limit && std::ssize(levels) < options.max_levels &&
         coarsen(block, options)) {
    block = modes_.cols();
  }
  if (options.coarse_solve == CoarseSolve::inverse && levels.back().A.rows() <= largest_inverted)
    inverse.emplace(levels.back());
  refresh_last();
}

template <Scalar T>
bool Hierarchy<T>::coarsen(int block, const MultigridOptions& options) {
  const Level<T>& fine = levels.back();
  const Graph strong = strong_part(node_graph(fine.scaled, block), options.threshold);
  const Aggregates aggregates = aggregate(strong);
  const Offset unknowns = Offset{aggregates.count} * modes_.cols();
  if (unknowns == 0 || 4 * unknowns > 3 * Offset{fine.A.rows()}) return false;
  coarsenings.emplace_back(fine, strong, aggregates, modes_.cols(), options.prolongator_smooths);
  refresh_coarsening(levels.size() - 1);
  levels.emplace_back(coarsenings.back().coarse(), Depth::coarse);
  return true;
}

template <Scalar T>
void Hierarchy<T>::refresh_coarsening(std::size_t level) {
  levels[level].estimate_radius();
  coarsenings[level].refresh(levels[level], modes_on(level));
}

template <Scalar T>
void Hierarchy<T>::refresh_last() {
  inverse ? inverse->refresh(levels.back()) : levels.back().estimate_radius();
}

template <Scalar T>
void Hierarchy<T>::refresh() {
  const Logged logged("PCGAMGRefresh", modes_.device());
  for (std::size_t level = 0; level < levels.size(); ++level) {
    levels[level].refresh();
    if (level < coarsenings.size()) refresh_coarsening(level);
  }
  refresh_last();
}

/// Rounding a cycle's vectors adds errors whose energy is eps^2 times the condition number, as the
/// coarse matrices themselves are formed in full precision. Rounding the inverse adds eps^2 times
/// the square of its own. Both stay below 1e-5 here, and the scaled vectors far within range.
template <Scalar T>
bool Hierarchy<T>::suits_single() const {
  const double last = inverse ? 1 / inverse->smallest_pivot : 1;
  double condition = last;
  for (std::size_t level = 1; level < levels.size(); ++level) {
    const double rest = level + 1 == levels.size() ? last : 1;
    condition = std::max(condition, levels[level].largest_inverse * rest);
  }
  return condition < 1e9 && last < 3e4 &&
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
