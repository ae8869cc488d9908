// Model problems, named by a spec such as "diffusion3d:160".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sparsa/distributed.hpp"
#include "sparsa/matrix.hpp"
#include "sparsa/vector.hpp"

namespace sparsa {

/// The numbers that a file or a model problem needs.
enum class Field : std::uint8_t { real, complex };

/// Builds the matrix on `device`. Its coefficients all differ, and are the same on every run.
template <Scalar T>
[[nodiscard]] Matrix<T> generate(std::string_view spec, const Device& device);

/// The same matrix across ranks. Each builds its own run of a grid's nodes; a graph is built by
/// rank 0 and scattered.
template <Scalar T>
[[nodiscard]] DistributedMatrix<T> generate(
    const Communicator& ranks, std::string_view spec, const Device& device);

/// Whether `text` has the form of a spec, NAME:SIZE, or is a generator's name. It may still be one
/// that `generate` refuses.
[[nodiscard]] bool is_spec(std::string_view text);

[[nodiscard]] Field field_of_spec(std::string_view spec);
[[nodiscard]] Shape shape_of_spec(std::string_view spec);

/// One line for each generator.
[[nodiscard]] std::string spec_help();

/// The same numbers in [-1, 1) on every run and device, from number `first` on.
template <Scalar T>
[[nodiscard]] Vector<T> random_vector(Shape shape, const Device& device, Offset first = 0);

}  // namespace sparsa
