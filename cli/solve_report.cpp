#include "solve_report.hpp"

#include <algorithm>

namespace sparsa::cli {
namespace {

std::string explanation(const Report& report) {
  return fmt::format(
      "{}{}{}", explain(report.reason), report.failure.empty() ? "" : " Cause: ", report.failure);
}

Json json_of(const Outcome& outcome) {
  return {{"converged", outcome.converged()}, {"reason", name(outcome.reason)},
      {"iterations", outcome.iterations}, {"relative_residual", outcome.relative_residual},
      {"backward_error", outcome.backward_error}};
}

void add_json(Json& json, const Report& report) {
  json.update(json_of(report));
  json["explanation"] = explanation(report);
  json["method"] = name(report.method);
  json["preconditioner"] = name(report.preconditioner);
  if (!report.why.empty()) json["why"] = report.why;
  for (const Trial& trial : report.abandoned) {
    Json tried{{"method", name(trial.choice.method)},
        {"preconditioner", name(trial.choice.preconditioner)}, {"why", trial.why}};
    tried.update(json_of(trial));
    json["abandoned"].push_back(tried);
  }
  json["setup_seconds"] = report.setup_seconds;
  json["solve_seconds"] = report.solve_seconds;
  for (const Outcome& column : report.columns) json["columns"].push_back(json_of(column));
}

std::string duration(double seconds) {
  return seconds < 1 ? fmt::format("{:.2f} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

void add_text(Result& result, const Report& report) {
  // This success is only that the fixed work is done, whatever the residual.
  const bool untested = report.reason == Reason::converged_its;
  const char* verdict = untested ? "stopped" : (report.converged() ? "converged" : "NOT CONVERGED");
  for (const Trial& trial : report.abandoned) {
    result.add_line("tried",
        fmt::format("{}{}{}: {} at iteration {}", in_words(trial.choice),
            trial.why.empty() ? "" : ", as ", trial.why, name(trial.reason), trial.iterations));
  }
  result.add_line("method", fmt::format("{}{}{}", in_words({report.method, report.preconditioner}),
                                report.why.empty() ? "" : ", as ", report.why));
  result.add_line("result", fmt::format("{} after {} iteration{} ({})", verdict, report.iterations,
                                report.iterations == 1 ? "" : "s", name(report.reason)));
  if (report.reason > Reason::converged_rtol) result.add_line("", explanation(report));
  if (!report.columns.empty()) {
    result.add_line("columns",
        fmt::format("{} of {} converged; the figures are the worst",
            std::ranges::count_if(report.columns, &Outcome::converged), report.columns.size()));
  }
  result.add_line("residual", fmt::format("{:.2e} relative to b, backward error {:.2e}",
                                  report.relative_residual, report.backward_error));
  result.add_line("time", fmt::format("{} set-up + {} solve", duration(report.setup_seconds),
                              duration(report.solve_seconds)));
}

}  // namespace

void add_report(
    Result& result, const Request& request, const std::string& side, const Report& report) {
  result.json["right_hand_side"] = side;
  result.add_line("system", fmt::format("{} x = b, where b is {}", symbol(request.op), side));
  add_json(result.json, report);
  add_text(result, report);
  result.exit = report.converged() ? Exit::done : Exit::not_converged;
}

}  // namespace sparsa::cli
