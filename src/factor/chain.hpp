// One or two triangular solves in a row, between permutations: a triangle, a factor, or an SOR
// sweep.
#pragma once

#include <array>

#include "factor/triangular_plan.hpp"

namespace sparsa::detail {

template <Scalar T>
struct Link {
  std::shared_ptr<MatrixState<T>> matrix;
  TriangleKind kind;
  std::shared_ptr<const Schedule> schedule{};  ///< If one is at hand.

  bool trusted = false;  ///< Whoever writes the values sees that no pivot is zero.

  /// Otherwise, the version of the values whose pivots were checked.
  std::optional<std::uint64_t> checked{};
};

template <Scalar T>
class Chain {
 public:
  using N = Number<T>;

  /// The plans for one op, in the order that they run.
  struct Prepared {
    std::array<std::shared_ptr<const TriangularPlan<T>>, 2> plans;
    Op op = Op::plain;

    bool operator==(const Prepared&) const = default;
  };

  /// The product of the links is A(rows[i], columns[j]); an empty list is the identity. With
  /// `omega` they are the halves of an SOR sweep instead.
  Chain(std::vector<Link<T>> links, Buffer<Index> rows, Buffer<Index> columns,
      std::optional<double> omega = {});

  /// The same from the caller's matrices and lists, which it checks.
  static std::unique_ptr<Chain> given(std::vector<Link<T>> links, const Permutations& permutations);

  /// Throws ZeroPivot. For several columns it makes room, once, to solve them in one pass; but not
  /// in a capture, which then takes them one by one.
  [[nodiscard]] Prepared prepare(Op op, Offset columns);

  /// Queues the solve for each column. x may be b.
  void solve(const Prepared& prepared, const N* b, N* x, Offset columns);
  void solve(const Prepared& prepared, const Vector<T>& b, Vector<T>& x);

  [[nodiscard]] const std::vector<Link<T>>& links() const { return links_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] const Buffer<Index>& rows() const { return rows_; }
  [[nodiscard]] const Buffer<Index>& columns() const { return columns_; }

 private:
  void solve_together(const Prepared& prepared, Permuted<const N> b, Permuted<N> x, int count);

  std::vector<Link<T>> links_;
  Buffer<Index> rows_;
  Buffer<Index> columns_;
  std::optional<double> omega_;
  Index size_;
  Buffer<N> between_;  ///< Only with permutations; otherwise x serves.
  Buffer<N> block_;    ///< The workspace of a block, and then room for its columns.
  std::array<bool, 2> has_block_plans_{};  ///< Plain and transposed. A capture cannot make them.
  std::mutex mutex_;
};

}  // namespace sparsa::detail
