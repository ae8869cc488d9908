// Shares out a matrix that one rank holds.
#include <algorithm>
#include <numeric>

#include "backend/collectives.hpp"
#include "backend/fail.hpp"
#include "distributed/assembly.hpp"
#include "factor/host/graph.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// The pattern of the nodes, each of `block` consecutive rows.
HostCsr nodes_of(HostPattern pattern, int block) {
  HostCsr nodes{{0}, {}};
  for (Index first = 0; first < pattern.rows(); first += block) {
    for (Offset entry = pattern.offsets[first]; entry < pattern.offsets[first + block]; ++entry)
      nodes.columns.push_back(pattern.columns[entry] / block);
    const auto row =
        std::ranges::subrange(nodes.columns.begin() + nodes.offsets.back(), nodes.columns.end());
    std::ranges::sort(row);
    nodes.columns.erase(std::ranges::unique(row).begin(), nodes.columns.end());
    nodes.offsets.push_back(std::ssize(nodes.columns));
  }
  return nodes;
}

/// The rows of each rank, ascending, given the rank of each node.
Parcels<Index> members_of(std::span<const int> owners, int ranks, int block) {
  Parcels<Index> members(ranks);
  for (Index row = 0; row < std::ssize(owners) * block; ++row)
    members[owners[row / block]].push_back(row);
  return members;
}

/// What rank 0 sends each.
template <Scalar T>
struct Shipment {
  explicit Shipment(int ranks)
      : rows(ranks), cols(ranks), offsets(ranks), columns(ranks), values(ranks) {}

  void pack(const Matrix<T>& A, int block) {
    const auto ranks = static_cast<int>(rows.size());
    const auto all_offsets = A.offsets(Side::host);
    const auto all_columns = A.columns(Side::host);
    const auto all_values = A.read_values(Side::host);
    const HostPattern pattern{all_offsets, all_columns};
    if (A.rows() == A.cols()) {
      if (block < 1 || A.rows() % block != 0)
        fail("scatter: a block size of {} does not divide the {} rows", block, A.rows());
      const std::vector<int> owners = block == 1
                                          ? partition_graph(pattern, ranks)
                                          : partition_graph(nodes_of(pattern, block).view(), ranks);
      rows = cols = members_of(owners, ranks, block);
    } else {
      rows = members_of(partition_in_order(A.rows(), ranks), ranks, 1);
      cols = members_of(partition_in_order(A.cols(), ranks), ranks, 1);
    }

    std::vector<Index> new_column(A.cols());
    for (Index next = 0; const std::vector<Index>& of_rank : cols) {
      for (const Index column : of_rank) new_column[column] = next++;
    }
    for (int rank = 0; rank < ranks; ++rank) {
      offsets[rank].push_back(0);
      for (const Index row : rows[rank]) {
        for (Offset entry = all_offsets[row]; entry < all_offsets[row + 1]; ++entry) {
          columns[rank].push_back(new_column[all_columns[entry]]);
          values[rank].push_back(all_values[entry]);
        }
        offsets[rank].push_back(std::ssize(columns[rank]));
      }
    }
  }

  Parcels<Index> rows;
  Parcels<Index> cols;
  Parcels<Offset> offsets;
  Parcels<Index> columns;
  Parcels<T> values;
};

}  // namespace

template <Scalar T>
DistributedMatrix<T> scatter(
    const Communicator& ranks, const Matrix<T>* whole, const Device& device, int block_size) {
  Shipment<T> shipment(ranks.size());
  ranks.together([&] {
    if (ranks.rank() != 0) return;
    if (whole == nullptr) fail("scatter: rank 0 must give the matrix");
    shipment.pack(*whole, block_size);
  });
  return in_step(ranks, [&] {
    const auto own = [&](auto& parcels) {
      auto received = deliver(ranks, std::move(parcels));
      return std::move(received[0]);
    };
    const auto partition = [&](std::vector<Index> originals) {
      const Offset count = std::ssize(originals);
      return Partition(ranks, count, std::move(originals));
    };
    Partition rows = partition(own(shipment.rows));
    Partition cols = partition(own(shipment.cols));
    const std::vector<Offset> offsets = own(shipment.offsets);
    const std::vector<Index> columns = own(shipment.columns);
    return from_own_rows<T>(
        std::move(rows), std::move(cols), offsets, columns, own(shipment.values), device);
  });
}

#define SPARSA_INSTANTIATE_SCATTER(T) \
  template DistributedMatrix<T> scatter(const Communicator&, const Matrix<T>*, const Device&, int)
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_SCATTER);

}  // namespace sparsa
