#pragma once

#include "matrix/pattern.hpp"
#include "sparsa/matrix.hpp"

namespace sparsa::detail {

/// A matrix's pattern, open on the host.
class OpenPattern {
 public:
  template <Scalar T>
  explicit OpenPattern(const Matrix<T>& A)
      : offsets_(A.offsets(Side::host)),
        columns_(A.columns(Side::host)),
        view_{A.rows(), A.cols(), A.nnz(), offsets_.data(), columns_.data()} {}

  [[nodiscard]] const PatternView& view() const { return view_; }

 private:
  Access<const Offset> offsets_;
  Access<const Index> columns_;
  PatternView view_;
};

[[nodiscard]] inline std::span<const Index> columns_of(const PatternView& A, Index row) {
  return {A.columns + A.offsets[row], A.columns + A.offsets[row + 1]};
}

}  // namespace sparsa::detail
