#include "operands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "progress.hpp"

namespace sparsa::cli {

Source open_source(const std::string& name, const Request& request) {
  const auto progress = [line = std::make_shared<ProgressLine>(), name](Offset done, Offset total) {
    if (!line->due()) return;
    constexpr Offset megabyte = 1'000'000;
    line->show(total > 0 ? fmt::format("reading {}: {}% of {} MB", name, 100 * done / total,
                               total / megabyte)
                         : fmt::format("reading {}: {} MB", name, done / megabyte));
  };
  return {name, {.assume_double = !request.scalar, .progress = progress}};
}

Source open_matrix(const Request& request) {
  Source source = open_source(request.matrix, request);
  source.require_matrix();
  return source;
}

Device device_for(const Request& request, Shape matrix) {
  constexpr Offset small = 50'000;
  const bool stays = request.device == "auto" && std::max(matrix.rows, matrix.cols) < small;
  return stays ? Device::cpu() : request.ranks.device(request.device);
}

std::string scalar_for(const Request& request, const std::vector<Outline>& operands) {
  const bool complex = std::ranges::count(operands, Field::complex, &Outline::field) > 0;
  const bool single = std::ranges::all_of(operands, &Outline::single_precision);
  return request.scalar.value_or(complex ? (single ? "c64" : "c128") : (single ? "f32" : "f64"));
}

}  // namespace sparsa::cli
