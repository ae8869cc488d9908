// The files of a solve.
#pragma once

#include "command.hpp"

namespace sparsa::cli {

struct Sources {
  Source A;
  std::optional<Source> b;
  std::optional<Source> x0;
  std::optional<Source> modes;

  [[nodiscard]] std::vector<Outline> outlines() const {
    std::vector<Outline> all{A.outline()};
    if (b) all.push_back(b->outline());
    if (x0) all.push_back(x0->outline());
    if (modes && modes->outline().field == Field::complex) all.push_back(modes->outline());
    return all;
  }
};

/// Checks the sizes from the headers, before any entry is read.
[[nodiscard]] Sources open_sources(const Request& request);

void require_guess_fits(const std::optional<Source>& x0, Shape x);

template <Scalar T>
struct Inputs {
  std::optional<Matrix<T>> A;
  std::optional<Vector<T>> b;
  std::optional<Vector<T>> x0;
  std::optional<Vector<T>> near_null;
  int block_size = 1;
};

/// Leaves out an A that the ranks generate together.
template <Scalar T>
[[nodiscard]] Inputs<T> load_inputs(Sources from, const Request& request, const Device& device) {
  Inputs<T> inputs{
      .A = {}, .b = {}, .x0 = {}, .near_null = {}, .block_size = request.options.block_size};
  const Offset unknowns = under(request.op, from.A.outline().shape).cols;
  if (from.A.file() != nullptr || request.ranks.is_alone()) {
    System<T> system = from.b ? System<T>{load_matrix<T>(std::move(from.A), device), {}}
                              : load_system<T>(std::move(from.A), device);
    inputs.A = std::move(system.A);
    inputs.b = std::move(system.b);
  }
  if (from.b) inputs.b = load_vector<T>(std::move(*from.b), device);
  require_guess_fits(from.x0, {unknowns, inputs.b ? inputs.b->cols() : 1});
  if (from.x0) inputs.x0 = load_vector<T>(std::move(*from.x0), device);
  if (from.modes) inputs.near_null = load_vector<T>(std::move(*from.modes), device);
  if (inputs.near_null && request.modes_are_coordinates) {
    if (inputs.block_size == 1) inputs.block_size = inputs.near_null->cols();
    inputs.near_null = rigid_body_modes(*inputs.near_null);
  }
  return inputs;
}

}  // namespace sparsa::cli
