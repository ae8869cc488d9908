// Reading a matrix: its diagonal, norms, symmetry and dense form.
#include "backend/fail.hpp"
#include "backend/log.hpp"
#include "backend/patterns.hpp"
#include "matrix/mirrors.hpp"
#include "matrix/state.hpp"
#include "matrix/transpose.hpp"
#include "sparsa/matrix_ops.hpp"

namespace sparsa {

using namespace detail;

namespace {

double largest_of(const Buffer<double>& sums) {
  const double* sum = sums.data();
  return reduce(sums.device(), sums.size(), SPARSA_KERNEL((Offset i), {
    return Largest<double>{sum[i]};
  })).value;
}

/// The largest sum of magnitudes over a segment. Item i is entry sources[i], or i without them.
template <class N>
double largest_sum(const Device& device, Segments segments, const N* a, const Offset* sources) {
  Buffer<double> sums(device, segments.count);
  double* sum = sums.data();
  reduce_segments(device, segments,
      SPARSA_KERNEL((Index /*segment*/, Offset i),
          { return magnitude(a[sources != nullptr ? sources[i] : i]); }),
      SPARSA_KERNEL((Index segment, double total), { sum[segment] = total; }));
  return largest_of(sums);
}

/// One CPU thread does this sooner than all of them transpose the pattern.
template <class N>
double largest_column_sum(PatternView A, const N* a) {
  const auto sums = Buffer<double>::zeros(Device::cpu(), A.cols);
  double* sum = sums.data();
  for (Offset e = 0; e < A.nnz; ++e) sum[A.columns[e]] += magnitude(a[e]);
  return largest_of(sums);
}

template <class N>
double frobenius(const Device& device, Offset nnz, const N* a) {
  return reduce(device, nnz, SPARSA_KERNEL((Offset e), { return Squares::of(a[e]); })).root();
}

template <class N>
Buffer<double> row_maxima(const Device& device, PatternView A, const N* a) {
  Buffer<double> maxima(device, A.rows);
  double* maximum = maxima.data();
  reduce_segments(device, A.by_rows(),
      SPARSA_KERNEL((Index /*row*/, Offset e), { return Largest<double>{magnitude(a[e])}; }),
      SPARSA_KERNEL((Index row, Largest<double> largest), { maximum[row] = largest.value; }));
  return maxima;
}

template <class N>
struct IsMirrored {
  const N* a;
  Op op;
  double tolerance = 0;
  const double* maxima = nullptr;  ///< Of the rows, given a tolerance.

  SPARSA_SHARED bool operator()(const MirrorPair& pair) const {
    const N mirrored =
        pair.twin < 0 ? N(0) : (op == Op::adjoint ? conj(a[pair.twin]) : a[pair.twin]);
    if (a[pair.entry] == mirrored) return true;
    const double gap = magnitude(widen(a[pair.entry]) - widen(mirrored));
    return tolerance > 0 && is_finite(gap) &&
           gap <= tolerance * std::fmax(maxima[pair.row], maxima[pair.column]);
  }
};

template <Scalar T>
bool equals_own(Op op, const Matrix<T>& matrix, double tolerance) {
  if (!(tolerance >= 0)) fail("the tolerance for symmetry must be at least 0, not {}", tolerance);
  if (matrix.rows() != matrix.cols()) return false;
  const Device& device = matrix.device();
  const Logged logged(op == Op::adjoint ? "MatIsHermitian" : "MatIsSymmetric", device);
  const PatternView A = pattern_of(matrix);
  const auto values = matrix.read_values(Side::device);
  const auto* a = numbers(values);
  const auto is_exact = [&] { return all_mirror_pairs(device, A, IsMirrored<Number<T>>{a, op}); };
  if (tolerance == 0) return is_exact();
  // The CPU stops at the first difference, so this costs it little.
  if (!device.is_cuda() && is_exact()) return true;
  const Buffer<double> maxima = row_maxima(device, A, a);
  return all_mirror_pairs(device, A, IsMirrored<Number<T>>{a, op, tolerance, maxima.data()});
}

}  // namespace

template <Scalar T>
Vector<T> diagonal(const Matrix<T>& A) {
  const Logged logged("MatGetDiagonal", A.device());
  const PatternView pattern = pattern_of(A);
  Vector<T> result(std::min(A.rows(), A.cols()), A.device());
  {
    const auto values = A.read_values(Side::device);
    const auto out = result.write(Side::device);
    const auto* a = numbers(values);
    auto* d = numbers(out);
    for_each(A.device(), result.size(), SPARSA_KERNEL((Offset i), {
      const Offset e = pattern.find(i, i);
      d[i] = e < 0 ? Number<T>(0) : a[e];
    }));
  }
  return result;
}

template <Scalar T>
Vector<T> to_dense(const Matrix<T>& A) {
  const Logged logged("MatConvert", A.device());
  const PatternView pattern = pattern_of(A);
  Vector<T> result(A.shape(), A.device());
  {
    const auto values = A.read_values(Side::device);
    const auto out = result.update(Side::device);
    const auto* a = numbers(values);
    auto* dense = numbers(out);
    for_each_item(A.device(), pattern.by_rows(), SPARSA_KERNEL((Index row, Offset e), {
      dense[Offset{pattern.columns[e]} * pattern.rows + row] = a[e];
    }));
  }
  return result;
}

template <Scalar T>
Real<T> norm(const Matrix<T>& A, Norm kind) {
  const Device& device = A.device();
  const auto nnz = static_cast<double>(A.nnz());
  const Logged logged("MatNorm", device, {flops_per_term<T> * nnz, sizeof(T) * nnz});
  const auto values = A.read_values(Side::device);
  const auto* a = numbers(values);
  if (kind == Norm::two) return static_cast<Real<T>>(frobenius(device, A.nnz(), a));
  if (kind == Norm::infinity) {
    return static_cast<Real<T>>(largest_sum(device, pattern_of(A).by_rows(), a, nullptr));
  }
  if (!device.is_cuda()) return static_cast<Real<T>>(largest_column_sum(pattern_of(A), a));
  const Transposition columns(*A.state()->pattern);
  return static_cast<Real<T>>(
      largest_sum(device, columns.pattern->view().by_rows(), a, columns.sources.data()));
}

template <Scalar T>
bool is_symmetric(const Matrix<T>& A, double tolerance) {
  return equals_own(Op::transpose, A, tolerance);
}

template <Scalar T>
bool is_hermitian(const Matrix<T>& A, double tolerance) {
  return equals_own(Op::adjoint, A, tolerance);
}

SPARSA_INSTANTIATE(diagonal);
SPARSA_INSTANTIATE(to_dense);
SPARSA_INSTANTIATE(is_symmetric);
SPARSA_INSTANTIATE(is_hermitian);

template float norm(const Matrix<float>&, Norm);
template double norm(const Matrix<double>&, Norm);
template float norm(const Matrix<std::complex<float>>&, Norm);
template double norm(const Matrix<std::complex<double>>&, Norm);

}  // namespace sparsa
