#include "backend/collectives.hpp"

#include <algorithm>
#include <numeric>

#include "backend/fail.hpp"

namespace sparsa::detail {

std::vector<Offset> starts_of(const Communicator& ranks, Offset count) {
  std::vector<Offset> starts = all_gather<Offset>(ranks, {&count, 1});
  starts.push_back(0);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Offset{0});
  return starts;
}

std::string broadcast(const Communicator& ranks, const std::string& text, int root) {
  Parcels<char> copies(ranks.size());
  if (ranks.rank() == root) std::ranges::fill(copies, std::vector(text.begin(), text.end()));
  const std::vector<char> letters = deliver(ranks, std::move(copies))[root];
  return {letters.begin(), letters.end()};
}

void require_agreement(const Communicator& ranks, std::string_view what, const std::string& own) {
  const std::size_t digest = std::hash<std::string>{}(own);
  const std::vector<std::size_t> all = all_gather<std::size_t>(ranks, {&digest, 1});
  const auto other = std::ranges::find_if(all, [&](std::size_t each) { return each != all[0]; });
  if (other == all.end()) return;
  const auto rank = static_cast<int>(other - all.begin());
  const std::string first = broadcast(ranks, own, 0);
  fail("{} must be the same on every rank, but rank 0 has {}, and rank {} has {}", what, first,
      rank, broadcast(ranks, own, rank));
}

}  // namespace sparsa::detail
