// The sparsa program: runs one command, prints its report and chooses the exit code.
#include <algorithm>
#include <csignal>
#include <iostream>

#include "command.hpp"
#include "interrupt.hpp"
#include "streams.hpp"
#include "world.hpp"

namespace sparsa::cli {
namespace {

/// NaN and infinity become null, and bytes that are not UTF-8 become U+FFFD.
void print_json(const Json& json) {
  std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

/// Ranks solve together, and leave any other command to the first.
Result run_command(const Request& request) {
  if (request.command == run_solve) return run_solve(request);
  Result result;
  Request alone = request;
  alone.ranks = {};
  request.ranks.together([&] {
    if (request.ranks.rank() == 0) result = request.command(alone);
  });
  return result;
}

Exit run(const Request& request) {
  if (request.threads) set_threads(*request.threads);
  const bool stdout_is_taken = output_is_stdout(request);
  const bool is_first = request.ranks.rank() == 0;
  request.ranks.together([&] {
    if (!is_first) return;
    if (stdout_is_taken && request.json) refuse("--json and -o cannot share standard output");
    if (request.output) require_writable(*request.output);
    if (request.plot) require_writable(*request.plot);
    if (request.options.log_view) log::view_at_exit();
  });

  const Result result = run_command(request);
  if (!is_first) return result.exit;
  if (request.json) {
    print_json(result.json);
  } else {
    (stdout_is_taken ? std::cerr : std::cout) << result.text;
  }
  if (!std::cout.flush()) refuse("cannot write the report to standard output");
  if (!result.warning.empty()) std::cerr << "sparsa: " << result.warning << '\n';
  return result.exit;
}

Exit exit_for(Error::Kind kind) {
  if (kind == Error::Kind::input) return Exit::bad_input;
  const bool failed = kind == Error::Kind::not_converged || kind == Error::Kind::zero_pivot;
  return failed ? Exit::not_converged : Exit::fault;
}

Exit run_or_explain(const std::vector<std::string>& arguments) {
  Communicator ranks;
  const auto failed = [&](Exit exit, std::string_view message) {
    ranks.fail_with_all(message, static_cast<int>(exit));
    if (ranks.rank() != 0) return exit;
    std::cerr << "sparsa: " << message << '\n';
    // Not from the request, whose parsing may be what failed.
    if (std::ranges::count(arguments, "--json") > 0) print_json({{"error", message}});
    std::cout.flush();  // A launcher ends this process as soon as another has failed.
    return exit;
  };
  try {
    ranks = join_world();
    std::optional<Request> request = parse_request(arguments);
    if (!request) return Exit::done;
    request->ranks = ranks;
    return run(*request);
  } catch (const Error& error) {
    return failed(exit_for(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return failed(Exit::fault, "out of memory");
  } catch (const std::exception& error) {
    return failed(Exit::fault, error.what());
  }
}

}  // namespace
}  // namespace sparsa::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only if reporting an error fails too
int main(int argc, char** argv) {
  // A limit on file sizes then fails the write, which removes its temporary file.
  std::signal(SIGXFSZ, SIG_IGN);
  const sparsa::cli::Exit exit = sparsa::cli::run_or_explain({argv + 1, argv + argc});
  sparsa::cli::end_if_interrupted();
  return static_cast<int>(exit);
}
