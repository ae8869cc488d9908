// What the commands share.
#pragma once

#include <nlohmann/json.hpp>

#include "operands.hpp"
#include "refuse.hpp"
#include "request.hpp"
#include "sparsa/sparsa.hpp"

namespace sparsa::cli {

using Json = nlohmann::ordered_json;

enum class Exit : std::uint8_t { done, not_converged, bad_input, fault };

/// A command's report, for scripts and for people.
struct Result {
  Json json;
  std::string text{};
  std::string warning{};  ///< For standard error, which is seen even if the report is not.
  Exit exit = Exit::done;

  void add_line(std::string_view label, std::string_view value) {
    text += fmt::format("{:<10}{}\n", label, value);
  }

  void add_output(const std::string& file) {
    json["output"] = file;
    add_line("written", file);
  }

  void add_plot(const std::string& file, std::string_view svg) {
    write_plot(file, svg);
    json["plot"] = file;
    add_line("plot", file);
  }
};

/// body(T{}) for the scalar type of this name.
template <class Body>
Result with_scalar(std::string_view scalar, const Body& body) {
  if (scalar == "f32") return body(float{});
  if (scalar == "f64") return body(double{});
  if (scalar == "c64") return body(std::complex<float>{});
  return body(std::complex<double>{});
}

/// The same for that of these operands.
template <class Body>
Result with_scalar(const Request& request, const std::vector<Outline>& operands, const Body& body) {
  return with_scalar(scalar_for(request, operands), body);
}

/// In the layout that the options ask for.
template <Scalar T>
Matrix<T> load_with_layout(Source source, const Request& request, const Device& device) {
  Matrix<T> A = load_matrix<T>(std::move(source), device);
  A.set_layout(request.options.layout.value_or(Layout::automatic));
  return A;
}

/// Such as "3 x 4".
inline std::string dimensions(Shape shape) {
  return fmt::format("{} x {}", shape.rows, shape.cols);
}

/// "A", "A^T" or "A^H".
inline std::string_view symbol(Op op) {
  return op == Op::plain ? "A" : (op == Op::transpose ? "A^T" : "A^H");
}

inline std::string in_words(Choice choice) {
  return fmt::format("{}, preconditioner {}", name(choice.method), name(choice.preconditioner));
}

/// The start of every report: the matrix and the device.
inline Result report_on(const Request& request, Shape shape, Offset nnz, std::string_view scalar,
    const Device& device) {
  Result result{{{"matrix", request.matrix}, {"rows", shape.rows}, {"cols", shape.cols},
      {"nnz", nnz}, {"scalar", scalar}, {"device", device.name()}}};
  result.add_line("matrix",
      fmt::format("{}: {}, {} entries, {}", request.matrix, dimensions(shape), nnz, scalar));
  result.add_line("device", fmt::format("{} ({})", device.name(), device.description()));
  return result;
}

template <Scalar T>
Result report_on(const Matrix<T>& A, const Request& request) {
  return report_on(request, A.shape(), A.nnz(), scalar_name<T>, A.device());
}

}  // namespace sparsa::cli
