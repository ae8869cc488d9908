// sparsa-bench: Sparsa beside cuSPARSE, cuBLAS or MKL, in one process and on the same data.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iterator>

#include "fail.hpp"
#include "measure/case.hpp"
#include "peer/peer.hpp"
#include "problem/problem.hpp"

namespace sparsa::bench {
namespace {

struct Request {
  std::vector<std::string> matrices;
  std::string device = "auto";
  std::set<std::string> only;
  std::set<std::string> sets;
  std::set<std::string> scalars;
  std::set<std::string> no_direct{"bloweya", "cage11", "sinc18"};
  std::optional<int> threads;
  std::string data;
  std::string json;
  std::string save;
};

void describe_options(CLI::App& app, Request& request) {
  const auto list = [&](const char* flag, auto& values, const char* help, const auto& choices) {
    return app.add_option(flag, values, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(std::vector<std::string>(choices.begin(), choices.end())));
  };
  CLI::Option* matrices = app.add_option("MATRIX", request.matrices,
      "Files, specs such as diffusion3d:160 or arrow:1000, or mesh:FILE:REFINEMENTS[:rcm] "
      "(default: the suite)");
  app.add_option("--device", request.device, "auto, cpu, cuda or cuda:N");
  list("--only", request.only,
      "Operations (default: all on a GPU; the four multiplies, spgemm and trsv on the CPU). A "
      "given MATRIX gets trsv_direct and the sparse products only if they are named here",
      operation_names);
  list("--set", request.sets, "Parts of the suite (default: all but wide)",
      std::array{"mesh", "irregular", "small", "wide"})
      ->excludes(matrices);
  list("--scalar", request.scalars, "Types (default: each matrix's own, in double precision)",
      std::array{"f32", "f64", "c64", "c128"});
  app.add_option("--no-direct", request.no_direct,
         "Matrices that trsv_direct leaves out as slow to factor, or none")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->capture_default_str();
  app.add_option("--threads", request.threads, "CPU threads, for Sparsa and its peer alike");
  app.add_option("--data", request.data, "The folder that holds matrices/ and meshes/")
      ->envname("SPARSA_TEST_DATA");
  app.add_option("--json", request.json, "Write the results to this file too");
  app.add_option(
         "--save", request.save, "Write the one given MATRIX to this file, and time nothing")
      ->needs(matrices);
  app.footer("Exit codes: 0 all correct, 1 a case failed or gave a wrong result, 2 bad usage.");
}

bool is_wanted(Operation op, const Request& request, const Device& device) {
  if (op == Operation::cg_jacobi_graph && !device.is_cuda()) return false;
  if (!request.only.empty()) return request.only.contains(std::string(name(op)));
  // The complete factors of an unknown matrix may take hours, and its square may not fit.
  if ((op == Operation::trsv_direct || is_sparse_product(op)) && !request.matrices.empty()) {
    return false;
  }
  return device.is_cuda() || op <= Operation::spmv_t || op == Operation::spgemm ||
         op == Operation::trsv;
}

std::vector<Case> chosen_cases(const Request& request, const Device& device) {
  std::vector<Case> cases;
  std::ranges::transform(request.matrices, std::back_inserter(cases), given_case);
  if (cases.empty()) {
    if (request.data.empty()) {
      fmt::print(stderr, "note: without --data or SPARSA_TEST_DATA, only generated matrices run\n");
    }
    cases = suite(request.data);
  }
  std::erase_if(cases, [&](const Case& test) {
    return request.sets.empty() ? test.set == "wide" : !request.sets.contains(test.set);
  });
  for (Case& test : cases) {
    std::erase_if(test.operations, [&](Operation op) { return !is_wanted(op, request, device); });
    if (request.no_direct.contains(test.name) &&
        test.operations.erase(Operation::trsv_direct) > 0) {
      fmt::print(stderr, "note: no trsv_direct on {}: see --no-direct\n", test.name);
    }
  }
  // A matrix is built only when its case runs.
  std::erase_if(cases, [](const Case& test) { return test.operations.empty(); });
  return cases;
}

/// For the comparisons with other programs, which cannot make these matrices.
int save(const Request& request, const Device& device) {
  if (request.matrices.size() > 1) fail("--save takes one matrix, not {}", request.matrices.size());
  const Problem problem(request.matrices[0]);
  if (problem.field() == Field::complex) {
    write_matrix(request.save, problem.matrix<std::complex<double>>(device));
  } else {
    write_matrix(request.save, problem.matrix<double>(device));
  }
  return 0;
}

int run(int argc, char** argv) {
  CLI::App app("Times Sparsa beside cuSPARSE, cuBLAS or MKL, and checks that the results agree.");
  Request request;
  describe_options(app, request);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (request.threads) set_threads(*request.threads);
  const Device device = open_device(request.device);
  if (!request.save.empty()) return save(request, device);
  const std::vector<Case> cases = chosen_cases(request, device);
  Results results(device, request.json);
  for (const Case& test : cases) {
    run_case(test, request.scalars, device, results);
    results.save();
  }
  if (results.empty()) fail("no chosen operation suits the chosen matrices, types and device");
  results.print_summary();
  return results.all_passed() ? 0 : 1;
}

}  // namespace
}  // namespace sparsa::bench

int main(int argc, char** argv) {
  try {
    return sparsa::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sparsa-bench: %s\n", error.what());
    return 2;
  }
}
