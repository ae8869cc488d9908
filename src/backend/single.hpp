// Numbers that are stored in single precision, to move fewer bytes.
#pragma once

#include "backend/number.hpp"

namespace sparsa::detail {

template <Scalar T>
using Single = std::conditional_t<is_complex<T>, std::complex<float>, float>;

}  // namespace sparsa::detail
