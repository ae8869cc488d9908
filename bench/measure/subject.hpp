// A matrix under test, and the comparisons that every measurement is made of.
#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "measure/peer_factor.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/multiply.hpp"

namespace sparsa::bench {

template <Scalar T>
inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

/// Two orders of summing a row of 10^6 entries differ by less.
template <Scalar T>
inline constexpr double product_error_limit = 1e3 * epsilon<T>;

/// |got - want| / |want|, on the host and in double precision.
template <class Items>
double relative_difference(const Items& got, const Items& want) {
  using Wide = std::complex<double>;
  double difference = 0;
  double size = 0;
  // std::norm goes through a root.
  const auto squared = [](Wide a) { return a.real() * a.real() + a.imag() * a.imag(); };
  for (std::size_t i = 0; i < want.size(); ++i) {
    difference += squared(Wide(got[i]) - Wide(want[i]));
    size += squared(Wide(want[i]));
  }
  return difference == 0 ? 0 : std::sqrt(difference / size);
}

template <Scalar T>
double csr_bytes(const Matrix<T>& A) {
  return A.nnz() * (sizeof(T) + sizeof(Index)) + (A.rows() + 1.0) * sizeof(Offset);
}

/// An output full of NaN, so that an item that is never written shows.
template <Scalar T>
Vector<T> poisoned(Offset rows, const Device& device) {
  Vector<T> y(rows, device);
  fill(y, std::numeric_limits<Real<T>>::quiet_NaN());
  return y;
}

template <Scalar T>
class Subject {
 public:
  explicit Subject(Matrix<T> matrix)
      : A(std::move(matrix)), x(random_vector<T>({A.cols(), 1}, A.device())), peer(make_peer(A)) {}

  const Matrix<T> A;
  const Vector<T> x;
  const std::unique_ptr<const Peer<T>> peer;

  /// The peer's CG with IC(0), kept for each of Sparsa's orderings to be set beside.
  std::optional<PeerSolve<T>> peer_icc_solve;

  [[nodiscard]] const Device& device() const { return A.device(); }

  /// The peer's A x in CSR, measured at the first call.
  const Baseline<T>& csr_product() {
    if (!csr_product_.routine.prepare)
      race(csr_product_, peer->csr_products(Op::plain), x, A.rows());
    return csr_product_;
  }

  /// A v, by that routine.
  Vector<T> peer_product(const Vector<T>& v) {
    return run_peer(csr_product().routine, v, A.rows(), [](const Work& work) { work(); });
  }

  /// The peer's ILU(0) or IC(0), made at the first call. It solves with x.
  PeerFactor<T>& peer_factor(Factorization kind) {
    if (!factors_.contains(kind)) factors_.try_emplace(kind, peer->incomplete_factor(kind), x);
    return factors_.at(kind);
  }

  /// How far `factor` B x is from the peer's A x.
  double product_error(const Matrix<T>& B, T factor = 1) {
    Vector<T> y = poisoned<T>(B.rows(), device());
    multiply<T>(factor, B, x, 0, y);
    return relative_difference(y.to_host(), csr_product().y);
  }

 private:
  Baseline<T> csr_product_;
  std::map<Factorization, PeerFactor<T>> factors_;
};

}  // namespace sparsa::bench
