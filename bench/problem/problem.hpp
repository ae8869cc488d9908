// Where a matrix comes from.
#pragma once

#include <optional>
#include <string>

#include "problem/shapes.hpp"
#include "sparsa/assembly.hpp"
#include "sparsa/generate.hpp"
#include "sparsa/io.hpp"

namespace sparsa::bench {

/// A file, a generator's spec, one of shapes.hpp, or `mesh:FILE:REFINEMENTS[:rcm]`. A mesh is
/// refined and assembled once, for however many scalar types.
class Problem {
 public:
  explicit Problem(std::string source);

  [[nodiscard]] Field field() const { return own_ ? Field::real : field_of(source_); }
  [[nodiscard]] const std::optional<Mesh>& mesh() const { return mesh_; }

  template <Scalar T>
  [[nodiscard]] Matrix<T> matrix(const Device& device) const {
    if (!own_) return load_matrix<T>(source_, device);
    const auto& [pattern, values] = own_->rows;
    return from_csr<T>(own_->shape, pattern.offsets, pattern.items,
        std::vector<T>(values.begin(), values.end()), device);
  }

 private:
  std::string source_;
  std::optional<Mesh> mesh_;
  std::optional<Shaped> own_;
};

}  // namespace sparsa::bench
