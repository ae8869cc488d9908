#include "io/generate/random.hpp"

#include "backend/patterns.hpp"
#include "sparsa/generate.hpp"

namespace sparsa {

template <Scalar T>
Vector<T> random_vector(Shape shape, const Device& device, Offset first) {
  Vector<T> x(shape, device);
  {
    const Access<T> items = x.write(Side::device);
    auto* parts = reinterpret_cast<Real<T>*>(items.data());
    constexpr Offset width = is_complex<T> ? 2 : 1;
    detail::for_each(device, width * x.size(), SPARSA_KERNEL((Offset i), {
      const Offset key =
          first + i / width + (i % width == 0 ? +detail::real_stream : +detail::imaginary_stream);
      parts[i] = static_cast<Real<T>>(2 * detail::uniform(key) - 1);
    }));
  }
  return x;
}

SPARSA_INSTANTIATE(random_vector);

}  // namespace sparsa
