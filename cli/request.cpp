// The flags and their help.
#include "request.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <locale>

#include "refuse.hpp"
#include "sparsa/generate.hpp"

namespace sparsa::cli {
namespace {

constexpr const char* examples = R"(Examples:
  sparsa solve diffusion3d:64
  sparsa solve A.mtx.gz -b b.mtx -o x.mtx -ksp_type cg -pc_type jacobi -ksp_rtol 1e-10
  sparsa solve system.petsc --scalar c128 -o x.npy
  sparsa multiply A.mtx x.mtx -o y.mtx --form AtB
  sparsa info bcsstk14.tar.gz --plot pattern.svg
  sparsa convert A.rua A.npz
  sparsa generate elasticity3d:20 -o A.mtx.zst

Exit codes: 0 done or converged, 1 not converged, 2 bad input or usage, 3 out of memory or a
device fault. `sparsa COMMAND --help` lists the options of a command.)";

constexpr const char* files = R"(Files:
  Read     Matrix Market, PETSc binary, .npz, .npy, Harwell-Boeing, Rutherford-Boeing, and columns
           of text for vectors; also compressed or in a tar or zip archive. - is standard input.
  Written  By the name: .petsc or .bin, .npz, .npy, and otherwise Matrix Market; compressed if .gz,
           .xz, .zst or .bz2 follows. - is standard output.
)";

std::string version() {
  std::string text = "sparsa " SPARSA_VERSION "\nback ends: " SPARSA_BACK_ENDS "\n";
  text += "cpu: " + Device::cpu().description();
  // Asking for the first GPU where there is none is what tells why.
  for (int ordinal = 0; ordinal < std::max(Device::cuda_count(), 1); ++ordinal) {
    try {
      const Device gpu = Device::cuda(ordinal);
      text += fmt::format("\n{}: {}", gpu.name(), gpu.description());
    } catch (const Error& error) {
      text += fmt::format("\nno GPU: {}", error.what());
    }
  }
  return text;
}

CLI::App& add_command(CLI::App& app, Request& request, Command command, const std::string& name,
    const std::string& description, const std::string& example) {
  CLI::App& added = *app.add_subcommand(name, description);
  added.callback([&request, command] { request.command = command; });
  added.add_flag("--json", request.json, "Print the report as one JSON object");
  added.add_option(
      "--device", request.device, "auto (any GPU, unless A is small), cpu, cuda or cuda:N");
  added.add_option("--threads", request.threads, "CPU threads; by default all");
  added.add_option("--scalar", request.scalar, "By default the files' own, or double precision")
      ->check(CLI::IsMember({"f32", "f64", "c64", "c128"}));
  const bool generates = command == run_generate;
  added
      .add_option(generates ? "SPEC" : (command == run_convert ? "IN" : "A"), request.matrix,
          generates ? "One of the specs below" : "A file, or one of the specs below")
      ->required();
  added.footer(fmt::format("{}\nSpecs:\n{}\n{}\nExample:\n  sparsa {} {}", files, spec_help(),
      command == run_solve
          ? "Solver options:\n" + Options::help()
          : "-mat_storage_format and -log_view also apply; see `sparsa solve --help`.\n",
      name, example));
  return added;
}

CLI::Option* add_output(
    CLI::App& command, Request& request, const std::string& name, const std::string& description) {
  CLI::Option* output = command.add_option(name, request.output, description);
  command.add_flag("--int64", request.writing.wide_indices, "Give a PETSc file 64-bit indices");
  return output;
}

void add_plot(CLI::App& command, Request& request, const std::string& description) {
  command.add_option("--plot", request.plot, description)
      ->type_name("FILE.svg")
      ->check([](const std::string& file) {
        return file.ends_with(".svg") ? "" : "the picture is SVG, so its name must end in .svg";
      });
}

void add_solve(CLI::App& app, Request& request) {
  CLI::App& solve = add_command(app, request, run_solve, "solve", "Solve A X = B",
      "A.mtx -b b.mtx -o x.mtx -ksp_type cg -pc_type jacobi");
  solve.add_option("-b", request.operand,
      "Right-hand sides; by default the file's own, or A times a random vector");
  solve.add_option("--x0", request.guess, "The initial guess; by default zero");
  CLI::Option* modes = solve.add_option(
      "--near-null-space", request.modes, "For multigrid: columns that A maps to nearly zero");
  solve
      .add_option("--coordinates", request.modes,
          "For multigrid on elasticity: the position of each node, one a row")
      ->each([&](const std::string&) { request.modes_are_coordinates = true; })
      ->excludes(modes);
  add_output(solve, request, "-o", "Where X is written, if the solve converges");
  add_plot(solve, request, "Draw the residual of each iteration");
  CLI::Option* transpose = solve.add_flag_callback(
      "--transpose", [&] { request.op = Op::transpose; }, "Solve with the transpose of A");
  solve
      .add_flag_callback(
          "--adjoint", [&] { request.op = Op::adjoint; }, "Solve with the conjugate transpose of A")
      ->excludes(transpose);
}

Form form_named(const std::string& name) {
  using enum Op;
  constexpr std::array<Form, 9> forms{{{}, {"AtB", "A^T B", transpose}, {"AhB", "A^H B", adjoint},
      {"ABt", "A B^T", plain, transpose}, {"ABh", "A B^H", plain, adjoint},
      {"PtAP", "B^T A B", plain, plain, transpose}, {"PhAP", "B^H A B", plain, plain, adjoint},
      {"RARt", "B A B^T", plain, transpose, transpose},
      {"RARh", "B A B^H", plain, adjoint, adjoint}}};
  const auto* found = std::ranges::find(forms, name, &Form::name);
  if (found != forms.end()) return *found;
  refuse("--form {} is not supported; give AB, AtB, AhB, ABt, ABh, PtAP, PhAP, RARt or RARh", name);
}

void add_multiply(CLI::App& app, Request& request) {
  CLI::App& multiply = add_command(app, request, run_multiply, "multiply",
      "Multiply A by a vector, a dense block or a sparse matrix",
      "A.mtx P.mtx -o C.mtx --form PtAP");
  multiply.add_option("B", request.operand, "The product is sparse if this is")->required();
  add_output(multiply, request, "-o", "Where the product is written")->required();
  multiply.add_option_function<std::string>(
      "--form", [&](const std::string& name) { request.form = form_named(name); },
      "AB (default), AtB, AhB, ABt, ABh; or with B for P or R, PtAP, PhAP, RARt, RARh. t "
      "transposes, and h also conjugates");
}

void add_commands(CLI::App& app, Request& request) {
  add_solve(app, request);
  add_multiply(app, request);
  CLI::App& info = add_command(app, request, run_info, "info",
      "Describe A: symmetry, diagonal, bandwidth and more", "A.mtx --plot pattern.svg");
  add_plot(info, request, "Draw the pattern");
  CLI::App& convert = add_command(app, request, run_convert, "convert",
      "Write a matrix or vector in another format", "bcsstk14.tar.gz A.petsc");
  add_output(convert, request, "OUT", "The file to write")->required();
  CLI::App& generate = add_command(app, request, run_generate, "generate",
      "Write a model problem to a file", "diffusion3d:32 -o A.mtx.gz");
  add_output(generate, request, "-o", "Where the matrix is written")->required();
}

/// CLI11 would read an unknown option in PETSc's style, such as -options_left, as -o ptions_left.
void refuse_unknown_options(const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    if (argument == "--") return;
    if (argument.size() > 2 && argument[0] == '-' &&
        std::isalpha(argument[1], std::locale::classic())) {
      refuse("unknown option {}; see `sparsa solve --help`", argument);
    }
  }
}

}  // namespace

std::optional<Request> parse_request(std::vector<std::string> arguments) {
  Request request;
  request.options = Options::take(arguments);
  refuse_unknown_options(arguments);
  CLI::App app("Sparse linear algebra on the GPU or the CPU.", "sparsa");
  app.set_version_flag("--version", version, "Print the version, back ends and GPUs");
  app.require_subcommand(0, 1)->footer(examples);
  add_commands(app, request);
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& answer) {
    app.exit(answer);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> given = app.get_subcommands();
    if (given.empty()) refuse("'{}' is no command; see `sparsa --help`", arguments.at(0));
    refuse("{}; see `sparsa {} --help`", error.what(), given[0]->get_name());
  }
  if (request.command == nullptr) refuse("a command is needed\n\n{}", app.help());
  const std::array<std::optional<std::string>, 4> inputs{
      request.matrix, request.operand, request.guess, request.modes};
  if (std::ranges::count(inputs, "-") > 1) refuse("only one operand can come from standard input");
  return request;
}

}  // namespace sparsa::cli
