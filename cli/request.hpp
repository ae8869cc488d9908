// What the command line asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sparsa/communicator.hpp"
#include "sparsa/io.hpp"
#include "sparsa/options.hpp"

namespace sparsa::cli {

struct Request;
struct Result;

Result run_solve(const Request& request);
Result run_multiply(const Request& request);
Result run_info(const Request& request);
Result run_convert(const Request& request);
Result run_generate(const Request& request);

using Command = Result (*)(const Request&);

/// op(A) op(B); or with `outer`, that times the transpose or adjoint of op(B) on the left.
struct Form {
  std::string_view name = "AB";
  std::string_view formula = "A B";
  Op of_a = Op::plain;
  Op of_b = Op::plain;
  std::optional<Op> outer{};
};

struct Request {
  Command command = nullptr;
  std::string matrix;                  ///< A file or spec.
  std::optional<std::string> operand;  ///< The right-hand side, or the factor B.
  std::optional<std::string> guess;
  std::optional<std::string> modes;  ///< The near-null space, or the coordinates that give it.
  bool modes_are_coordinates = false;
  std::optional<std::string> output;
  WriteOptions writing;
  std::optional<std::string> plot;
  Op op = Op::plain;
  Form form;

  bool json = false;
  std::string device = "auto";
  std::optional<int> threads;
  std::optional<std::string> scalar;
  Options options;
  Communicator ranks;
};

/// Nothing if the arguments ask for the help or the version, which it has then printed.
[[nodiscard]] std::optional<Request> parse_request(std::vector<std::string> arguments);

}  // namespace sparsa::cli
