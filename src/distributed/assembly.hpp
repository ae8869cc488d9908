#pragma once

#include "sparsa/distributed.hpp"

namespace sparsa::detail {

/// `from_csr`, for partitions that are made already.
template <Scalar T>
[[nodiscard]] DistributedMatrix<T> from_own_rows(Partition rows, Partition cols, Indices offsets,
    Indices columns, std::span<const T> values, const Device& device);

}  // namespace sparsa::detail
