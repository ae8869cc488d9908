// From a spec's text to a generator and a size that fits.
#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "backend/fail.hpp"
#include "backend/log.hpp"
#include "io/generate/models.hpp"
#include "io/memory.hpp"
#include "sparsa/generate.hpp"

namespace sparsa {

using detail::fail;
using detail::Size;

namespace {

template <Scalar T>
struct Generator {
  std::string_view form;
  std::string_view description;
  Matrix<T> (*build)(Size, const Device&);
  Index largest;   ///< The last size with fewer than 2^31 rows.
  int dimensions;  ///< Zero for a graph.
  int unknowns;    ///< A node.
  int row_length;  ///< Inside the grid; for a graph, the default edges a row.
  Field field = Field::real;

  [[nodiscard]] std::string_view name() const { return form.substr(0, form.find(':')); }
};

template <Scalar T>
constexpr std::array<Generator<T>, 9> generators{{
    {"diffusion2d:n", "5-point diffusion on n^2 nodes; positive definite",  //
        detail::diffusion2d<T>, 46340, 2, 1, 5},
    {"diffusion3d:n", "7-point diffusion on n^3 nodes; positive definite",  //
        detail::diffusion3d<T>, 1290, 3, 1, 7},
    {"diffusion27:n", "27-point diffusion on n^3 nodes; positive definite",  //
        detail::diffusion27<T>, 1290, 3, 1, 27},
    {"anisotropic3d:n", "diffusion3d, 1000 times stronger along one axis",  //
        detail::anisotropic3d<T>, 1290, 3, 1, 7},
    {"jumps3d:n", "diffusion3d, 1e6 times stronger in scattered cubes",  //
        detail::jumps3d<T>, 1290, 3, 1, 7},
    {"convection3d:n", "diffusion3d with upwind convection; unsymmetric",  //
        detail::convection3d<T>, 1290, 3, 1, 7},
    {"helmholtz3d:n", "diffusion3d minus a complex mass term; complex symmetric",
        detail::helmholtz3d<T>, 1290, 3, 1, 7, Field::complex},
    {"elasticity3d:n", "linear elasticity on n^3 nodes, in 3 x 3 blocks; positive definite",
        detail::elasticity3d<T>, 894, 3, 3, 81},
    {"rmat:scale[:edges]", "power-law graph with 2^scale rows and 16 edges a row by default",
        detail::rmat<T>, 30, 0, 1, 16},
}};

std::string_view name_in(std::string_view spec) { return spec.substr(0, spec.find(':')); }

template <Scalar T>
const Generator<T>& generator_of(std::string_view spec) {
  std::string forms;
  for (const Generator<T>& generator : generators<T>) {
    if (generator.name() == name_in(spec)) return generator;
    forms += fmt::format("{}{}", forms.empty() ? "" : ", ", generator.form);
  }
  fail("{}: there is no generator '{}'; give one of {}", spec, name_in(spec), forms);
}

/// Takes ":NUMBER" off the front of `rest`.
Index take_number(
    std::string_view& rest, std::string_view what, Index most, std::string_view spec) {
  const std::string_view digits = name_in(rest.substr(1));
  Index number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || end != digits.end() || number < 1 || number > most) {
    fail("{}: {} must be a whole number from 1 to {}, not '{}'", spec, what, most, digits);
  }
  rest.remove_prefix(1 + digits.size());
  return number;
}

template <Scalar T>
Size size_in(std::string_view spec, const Generator<T>& generator) {
  std::string_view rest = spec.substr(generator.name().size());
  if (rest.empty()) fail("{}: the size is missing; write {}", spec, generator.form);
  Size size{take_number(rest, "the size", generator.largest, spec), generator.row_length};
  if (generator.dimensions == 0 && !rest.empty()) {
    size.edges = take_number(rest, "the edges a row", 1 << 20, spec);
  }
  if (!rest.empty()) fail("{}: '{}' is left over; write {}", spec, rest, generator.form);
  return size;
}

template <Scalar T>
double row_count(const Generator<T>& generator, Size size) {
  if (generator.dimensions == 0) return std::ldexp(1, size.n);
  return std::round(std::pow(size.n, generator.dimensions)) * generator.unknowns;
}

/// A graph's peak is in the sort, with two copies of a key and a position for each edge.
template <Scalar T>
double bytes_a_row(const Generator<T>& generator, Size size) {
  if (generator.dimensions == 0) return sizeof(Offset) + 36.0 * (size.edges + 1);
  return sizeof(Offset) + generator.row_length * (sizeof(Index) + sizeof(T));
}

template <Scalar T>
Matrix<T> generate_share(std::string_view spec, Standing share, const Device& device) {
  const Generator<T>& generator = generator_of<T>(spec);
  Size size = size_in(spec, generator);
  size.share = share;
  if (generator.field == Field::complex && !is_complex<T>) {
    fail("{}: the matrix is complex, so it needs c64 or c128, not {}", spec, scalar_name<T>);
  }
  detail::require_memory(fmt::format("{}: the matrix", spec),
      row_count(generator, size) * bytes_a_row(generator, size) / share.size, device);
  const detail::Logged logged("MatGenerate", device);
  return generator.build(size, device);
}

}  // namespace

template <Scalar T>
Matrix<T> generate(std::string_view spec, const Device& device) {
  return generate_share<T>(spec, {}, device);
}

template <Scalar T>
DistributedMatrix<T> generate(
    const Communicator& ranks, std::string_view spec, const Device& device) {
  const bool is_graph = generator_of<T>(spec).dimensions == 0;
  std::unique_ptr<Matrix<T>> built;
  ranks.together([&] {
    if (is_graph && ranks.rank() != 0) return;
    const Standing share = is_graph ? Standing{} : Standing{ranks.rank(), ranks.size()};
    built = std::make_unique<Matrix<T>>(generate_share<T>(spec, share, Device::cpu()));
  });
  if (is_graph) return scatter(ranks, built.get(), device);
  const Matrix<T>& rows = *built;
  return from_csr<T>(ranks, {rows.rows(), rows.rows()}, rows.offsets(Side::host),
      rows.columns(Side::host), rows.read_values(Side::host), device);
}

#define SPARSA_INSTANTIATE_GENERATE(T)                          \
  template Matrix<T> generate(std::string_view, const Device&); \
  template DistributedMatrix<T> generate(const Communicator&, std::string_view, const Device&)
SPARSA_FOR_EACH_SCALAR(SPARSA_INSTANTIATE_GENERATE);

bool is_spec(std::string_view text) {
  const std::string_view name = name_in(text);
  if (name == text)
    return std::ranges::count(generators<double>, name, &Generator<double>::name) > 0;
  return name.size() > 1 && text.find_first_of("/\\") == std::string_view::npos &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0; });
}

Field field_of_spec(std::string_view spec) { return generator_of<double>(spec).field; }

Shape shape_of_spec(std::string_view spec) {
  const Generator<double>& generator = generator_of<double>(spec);
  const auto rows = static_cast<Offset>(row_count(generator, size_in(spec, generator)));
  return {rows, rows};
}

std::string spec_help() {
  std::string help;
  for (const Generator<double>& generator : generators<double>) {
    help += fmt::format("  {:<20}{}\n", generator.form, generator.description);
  }
  return help;
}

}  // namespace sparsa
