// Copies of a matrix in another scalar type.
#include "backend/log.hpp"
#include "backend/patterns.hpp"
#include "matrix/entries.hpp"
#include "sparsa/matrix_ops.hpp"

namespace sparsa {

using namespace detail;

namespace {

template <Scalar To, class From>
void round_each(const Device& device, const From* from, Offset count, Number<To>* to) {
  sweep(device, count, SPARSA_KERNEL((Offset i), { to[i] = narrow<To>(widen(from[i])); }));
}

}  // namespace

template <Scalar To, Scalar T>
  requires(is_complex<To> || !is_complex<T>)
Matrix<To> convert(const Matrix<T>& A) {
  const Logged logged("MatCopy", A.device(), {.bytes = 1.0 * (sizeof(T) + sizeof(To)) * A.nnz()});
  Buffer<To> values(A.device(), A.nnz());
  round_each<To>(A.device(), entries_of(A).values, A.nnz(), numbers(values));
  Matrix<To> B = make_matrix(A.state()->pattern, std::move(values));
  B.state()->input_order = A.state()->input_order;
  B.set_layout(A.layout());
  return B;
}

#define SPARSA_INSTANTIATE_FROM_REAL(To)                 \
  template Matrix<To> convert<To>(const Matrix<float>&); \
  template Matrix<To> convert<To>(const Matrix<double>&)
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_FROM_REAL);

#define SPARSA_INSTANTIATE_FROM_COMPLEX(To)                            \
  template Matrix<To> convert<To>(const Matrix<std::complex<float>>&); \
  template Matrix<To> convert<To>(const Matrix<std::complex<double>>&)
SPARSA_INSTANTIATE_FROM_COMPLEX(std::complex<float>);
SPARSA_INSTANTIATE_FROM_COMPLEX(std::complex<double>);

}  // namespace sparsa
