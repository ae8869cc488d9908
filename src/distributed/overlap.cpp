#include "distributed/overlap.hpp"

#include <algorithm>
#include <iterator>

#include "backend/collectives.hpp"

namespace sparsa::detail {
namespace {

/// All three are numbers in the whole.
struct Entry {
  Offset number;
  Offset row;
  Offset column;
};

/// Lists the entries of a rank's own rows, by ascending column.
class Lister {
 public:
  Lister(const OwnRows& own, Offset first_entry) : own_(own), first_entry_(first_entry) {}

  template <class Use>
  void for_each_entry(Offset row, const Use& use) const {
    const Offset first = own_.partition.first();
    Offset outer = outer_offsets_[row - first];
    const auto use_outer_below = [&](Offset limit) {
      for (; outer < outer_offsets_[row - first + 1]; ++outer) {
        const Offset column = own_.ghosts[outer_columns_[outer]];
        if (column >= limit) return;
        use(Entry{first_entry_ + own_.inner.nnz() + outer, row, column});
      }
    };
    use_outer_below(first);
    for (Offset e = inner_offsets_[row - first]; e < inner_offsets_[row - first + 1]; ++e)
      use(Entry{first_entry_ + e, row, first + inner_columns_[e]});
    use_outer_below(own_.partition.total());
  }

 private:
  const OwnRows& own_;
  Offset first_entry_;
  Access<const Offset> inner_offsets_ = own_.inner.offsets(Side::host);
  Access<const Index> inner_columns_ = own_.inner.columns(Side::host);
  Access<const Offset> outer_offsets_ = own_.outer.offsets(Side::host);
  Access<const Index> outer_columns_ = own_.outer.columns(Side::host);
};

/// Asks the owners for the entries of `wanted`, and answers the other ranks.
std::vector<Entry> borrow(
    const Partition& rows, const Lister& lister, std::span<const Offset> wanted) {
  const Communicator& ranks = rows.ranks();
  Parcels<Offset> requests(ranks.size());
  for (const Offset row : wanted) requests[rows.owner_of(row)].push_back(row);
  Parcels<Entry> answers;
  for (const std::vector<Offset>& asked : deliver(ranks, std::move(requests))) {
    std::vector<Entry>& answer = answers.emplace_back();
    for (const Offset row : asked)
      lister.for_each_entry(row, [&](const Entry& entry) { answer.push_back(entry); });
  }
  std::vector<Entry> entries;
  for (const std::vector<Entry>& answer : deliver(ranks, std::move(answers)))
    entries.insert(entries.end(), answer.begin(), answer.end());
  return entries;
}

/// The rows of the nodes of `reached` that the rank neither owns nor has borrowed, ascending.
std::vector<Offset> new_rows(std::vector<Offset> reached, const Partition& rows,
    std::span<const Offset> borrowed, int block) {
  for (Offset& row : reached) row -= row % block;
  std::ranges::sort(reached);
  reached.erase(std::ranges::unique(reached).begin(), reached.end());
  std::vector<Offset> found;
  for (const Offset first : reached) {
    for (Offset row = first; row < std::min(first + block, rows.total()); ++row) {
      if (!rows.owns(row) && !std::ranges::binary_search(borrowed, row)) found.push_back(row);
    }
  }
  return found;
}

/// Fills in the pattern from the own rows and the borrowed rows' entries.
void lay_out(
    Overlap& overlap, const Partition& rows, const Lister& lister, std::vector<Entry> entries) {
  const std::vector<Offset>& borrowed = overlap.borrowed_rows;
  const Offset first = rows.first();
  const Offset count = rows.count();
  const auto place_of = [&](Offset row) {
    if (first <= row && row < first + count) return static_cast<Index>(overlap.below + row - first);
    const auto found = std::ranges::lower_bound(borrowed, row);
    if (found == borrowed.end() || *found != row) return -1;
    return static_cast<Index>(found - borrowed.begin() + (row < first ? 0 : count));
  };
  std::erase_if(entries, [&](const Entry& entry) { return place_of(entry.column) < 0; });
  std::ranges::sort(entries, {}, &Entry::number);
  for (Entry& entry : entries) {
    const Offset source = overlap.entries.count() + std::ssize(overlap.borrowed_entries);
    overlap.borrowed_entries.push_back(std::exchange(entry.number, source));
  }
  std::ranges::sort(
      entries, {}, [](const Entry& entry) { return std::pair(entry.row, entry.column); });

  overlap.columns.reserve(overlap.entries.count() + entries.size());
  overlap.sources.reserve(overlap.entries.count() + entries.size());
  const auto add = [&](Offset column, Offset source) {
    const Index place = place_of(column);
    if (place < 0) return;
    overlap.columns.push_back(place);
    overlap.sources.push_back(source);
  };
  auto next = entries.begin();
  const auto add_borrowed = [&](std::span<const Offset> some) {
    for (const Offset row : some) {
      for (; next != entries.end() && next->row == row; ++next) add(next->column, next->number);
      overlap.offsets.push_back(std::ssize(overlap.columns));
    }
  };
  add_borrowed(std::span(borrowed).first(overlap.below));
  const Offset first_entry = overlap.entries.first();
  for (Offset row = first; row < first + count; ++row) {
    lister.for_each_entry(
        row, [&](const Entry& entry) { add(entry.column, entry.number - first_entry); });
    overlap.offsets.push_back(std::ssize(overlap.columns));
  }
  add_borrowed(std::span(borrowed).subspan(overlap.below));
}

}  // namespace

Overlap find_overlap(const OwnRows& own, int distance, int block) {
  const Partition& rows = own.partition;
  Overlap overlap{{}, 0, Partition(rows.ranks(), own.inner.nnz() + own.outer.nnz())};
  const Lister lister(own, overlap.entries.first());
  std::vector<Offset>& borrowed = overlap.borrowed_rows;

  std::vector<Offset> reached(own.ghosts.begin(), own.ghosts.end());
  for (Offset row = 0; distance == whole_matrix && row < rows.total(); ++row)
    reached.push_back(row);
  std::vector<Entry> entries;
  for (int step = 0; step < distance; ++step) {
    const std::vector<Offset> wanted = new_rows(std::exchange(reached, {}), rows, borrowed, block);
    if (!on_any(rows.ranks(), !wanted.empty())) break;
    for (const Entry& entry : borrow(rows, lister, wanted)) {
      entries.push_back(entry);
      if (step + 1 < distance && distance != whole_matrix) reached.push_back(entry.column);
    }
    const auto added = borrowed.insert(borrowed.end(), wanted.begin(), wanted.end());
    std::ranges::inplace_merge(borrowed, added);
  }
  overlap.below = std::ranges::lower_bound(borrowed, rows.first()) - borrowed.begin();
  const Offset size = std::ssize(borrowed) + rows.count();
  checked({size, size});
  lay_out(overlap, rows, lister, std::move(entries));
  return overlap;
}

}  // namespace sparsa::detail
