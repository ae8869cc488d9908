// Parts a rank's rows into its two blocks.
#include "distributed/assembly.hpp"

#include <algorithm>

#include "backend/fail.hpp"
#include "distributed/state.hpp"
#include "matrix/index_list.hpp"

namespace sparsa {
namespace detail {
namespace {

/// The caller's items where the host can read them.
template <class Item>
class OnHost {
 public:
  OnHost(const Device& device, const void* items, Offset count)
      : items_(static_cast<const Item*>(items)) {
    if (count == 0 || !device.is_cuda() || !device.context().holds(items)) return;
    copy_.resize(count);
    device.context().copy(copy_.data(), items, count * sizeof(Item));
    items_ = copy_.data();
  }

  [[nodiscard]] const Item* data() const { return items_; }

 private:
  std::vector<Item> copy_;
  const Item* items_;
};

template <Scalar T>
struct Block {
  std::vector<Offset> offsets{0};
  std::vector<Index> columns;
  std::vector<T> values;

  void end_row() { offsets.push_back(std::ssize(columns)); }

  [[nodiscard]] Matrix<T> matrix(Offset cols, const Device& device) const {
    return from_csr<T>({std::ssize(offsets) - 1, cols}, offsets, columns, values, device);
  }
};

template <Scalar T>
struct Parts {
  Block<T> inner;
  Block<T> outer;
  std::vector<Offset> outer_places;
  std::vector<Offset> ghosts;
};

/// Without values, the blocks have none.
template <Scalar T>
Parts<T> part(
    const Partition& cols, std::span<const Offset> offsets, IndexView columns, const T* values) {
  Parts<T> parts;
  parts.inner.columns.reserve(offsets.back());
  if (values != nullptr) parts.inner.values.reserve(offsets.back());
  const Offset first = cols.first();
  const Offset end = first + cols.count();
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    for (Offset entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      const Offset column = columns.as_given(entry);
      const bool is_own = first <= column && column < end;
      Block<T>& block = is_own ? parts.inner : parts.outer;
      block.columns.push_back(is_own ? static_cast<Index>(column - first) : 0);
      if (values != nullptr) block.values.push_back(values[entry]);
      if (is_own) continue;
      if (const Bounds all{0, cols.total() - 1}; !all.admits(column))
        fail("from_csr: columns[{}] is {}, but {}", entry, column, all.demand());
      parts.outer_places.push_back(entry);
      parts.ghosts.push_back(column);
    }
    parts.inner.end_row();
    parts.outer.end_row();
  }

  std::ranges::sort(parts.ghosts);
  parts.ghosts.erase(std::ranges::unique(parts.ghosts).begin(), parts.ghosts.end());
  std::ranges::transform(parts.outer_places, parts.outer.columns.begin(), [&](Offset entry) {
    return std::ranges::lower_bound(parts.ghosts, columns.as_given(entry)) - parts.ghosts.begin();
  });
  return parts;
}

}  // namespace

template <Scalar T>
DistributedMatrix<T> from_own_rows(Partition rows, Partition cols, Indices offsets, Indices columns,
    std::span<const T> values, const Device& device) {
  const Communicator ranks = rows.ranks();
  Parts<T> parts;
  std::vector<Matrix<T>> blocks;
  ranks.together([&] {
    checked({rows.count(), cols.count()});
    if (!values.empty() && std::ssize(values) != columns.size)
      fail("from_csr: values has {} items, but must have {}", values.size(), columns.size);
    const OnHost<std::byte> column_bytes(device, columns.data, columns.size * columns.width);
    const OnHost<T> given(device, values.data(), std::ssize(values));
    parts = part(cols,
        checked_offsets(device, offsets, rows.count(), columns.size, "from_csr", Base::zero)
            .to_host(),
        {column_bytes.data(), columns.width, 0}, values.empty() ? nullptr : given.data());
    blocks.push_back(parts.inner.matrix(cols.count(), device));
    blocks.push_back(parts.outer.matrix(std::ssize(parts.ghosts), device));
  });
  return in_step(ranks, [&] {
    auto state = std::make_shared<Distributed<T>>(std::move(rows), std::move(cols),
        std::move(blocks[0]), std::move(blocks[1]), std::move(parts.ghosts));
    state->input = {columns.size, Buffer<Offset>(device, parts.outer_places)};
    return DistributedMatrix<T>(std::move(state));
  });
}

SPARSA_INSTANTIATE(from_own_rows);

}  // namespace detail

template <Scalar T>
DistributedMatrix<T> from_csr(const Communicator& ranks, Shape own, Indices offsets,
    Indices columns, std::span<const T> values, const Device& device) {
  Partition rows(ranks, own.rows);
  Partition cols(ranks, own.cols);
  return detail::from_own_rows(std::move(rows), std::move(cols), offsets, columns, values, device);
}

#define SPARSA_INSTANTIATE_ASSEMBLY(T)    \
  template DistributedMatrix<T> from_csr( \
      const Communicator&, Shape, Indices, Indices, std::span<const T>, const Device&)
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_ASSEMBLY);

}  // namespace sparsa
