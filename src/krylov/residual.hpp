// The driver's kernels: they keep x and the true residual, and hand the verdict their norms.
#pragma once

#include "krylov/row_scales.hpp"
#include "krylov/workspace.hpp"

namespace sparsa::detail {

template <Scalar T>
struct Request {
  const Number<T>* b;
  Number<T>* x;
  Criteria criteria;
  bool starts_from_x;
  bool conjugates_b;
  double infinity_norm;  ///< Of A.

  // For least squares: a lower bound on |A|, and one over the norms of its columns, or null.
  double two_norm = 0;
  const Number<T>* column_scales = nullptr;
};

/// Gives a verdict to each column that is iterating, and leaves running those that go on.
void judge(const Device& device, std::span<AnyColumn> columns);

/// Makes the columns at `stage` the ones that patterns work on.
void select(const Device& device, std::span<AnyColumn> columns, Verdict::Stage stage);

/// Fails the rounds of the columns that are not idle.
void interrupt(const Device& device, std::span<AnyColumn> columns, Reason reason);

/// Each works on the columns that are not idle. The workspace's x is the correction e.
template <Scalar T>
class Residual {
 public:
  Residual(const Workspace<T>& space, const Request<T>& request)
      : space_(space), request_(request) {}

  /// Starts every column afresh, with e = 0 and r = b. Without a guess, x = 0.
  void load() const;

  /// x += e, unless that is not finite, and e = 0. The answer to b = 0 is x = 0, whatever the
  /// guess.
  void correct() const;

  /// r = b - r, where r holds A x.
  void subtract_from_b() const;

  /// Measures r as that which is judged, after a projection, or as M r.
  void measure_projected() const;
  void measure_preconditioned() const;

  /// Divides r by its round's unit.
  void scale() const;

  /// Measures A^H r, with the help of two work vectors.
  void measure_normal() const;

  /// Judges the stalled columns against |A| |x| + |b|. Without entries, |A| is its norm.
  void judge_stalls(const OwnEntries<T>& A) const;

 private:
  const Workspace<T>& space_;
  const Request<T>& request_;
};

}  // namespace sparsa::detail
