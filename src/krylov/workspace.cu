#include "krylov/space.hpp"

namespace sparsa::detail {

template <Scalar T>
void Workspace<T>::apply_and_dot(
    const Operator<T>& map, Vectors u, Vectors y, Vectors w, Strided<Wide<T>> results) const {
  const bool is_fused = map.apply(Op::plain, u.items, y.items, count(), {w.items, results});
  if (is_fused && ranks.is_alone()) return;
  const Space<T, AnyColumn> space(*this);
  const AnyColumn* first = columns.data();
  const auto keep = SPARSA_KERNEL((AnyColumn & c, Wide<T> sum), { results[&c - first] = sum; });
  if (is_fused) {
    space.over(1).reduce(
        SPARSA_KERNEL((Cell i, const AnyColumn&), { return results[i.index]; }), keep);
  } else {
    space.reduce(SPARSA_KERNEL((Cell i, const AnyColumn&), { return dot_term(w[i], y[i]); }), keep);
  }
}

template struct Workspace<float>;
template struct Workspace<double>;
template struct Workspace<std::complex<float>>;
template struct Workspace<std::complex<double>>;

}  // namespace sparsa::detail
