// Orderings of a square pattern.
#pragma once

#include "matrix/pattern.hpp"
#include "sparsa/factor.hpp"

namespace sparsa::detail {

using SharedPattern = std::shared_ptr<const Pattern>;

// Each returns its argument if there is nothing to add.

/// The pattern of A + A^T + I.
[[nodiscard]] SharedPattern symmetrized(const SharedPattern& pattern);

/// The pattern of B(i, j) = A(order[i], order[j]).
[[nodiscard]] SharedPattern reordered(const SharedPattern& pattern, const Buffer<Index>& order);

/// The old row for each new one. Empty for `natural` and `automatic`.
[[nodiscard]] Buffer<Index> order_rows(const SharedPattern& pattern, Ordering ordering);

/// On the host, with the identity for an empty one.
[[nodiscard]] std::vector<Index> spelt_out(const Buffer<Index>& order, Index rows);

/// Where each row is in `order`. Empty if that is.
[[nodiscard]] Buffer<Index> inverse_of(const Buffer<Index>& order);

/// A copy of the caller's list, refused by place unless it is a permutation of `count` rows.
[[nodiscard]] Buffer<Index> checked_permutation(
    Indices list, Index count, const Device& device, std::string_view name);

}  // namespace sparsa::detail
