#include "problem/suite.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "fail.hpp"

namespace sparsa::bench {
namespace {

namespace fs = std::filesystem;
using enum Operation;

Operations operator|(Operations a, Operations b) {
  a.merge(b);
  return a;
}

using Record = std::map<std::string, std::string>;

/// A file of tab-separated values under a line of headings, which must include `needed`.
std::vector<Record> read_table(const fs::path& path, const std::vector<std::string>& needed) {
  std::ifstream file(path);
  std::string headings;
  if (!std::getline(file, headings)) fail("cannot read '{}'", path.string());
  std::vector<Record> records;
  for (std::string line; std::getline(file, line);) {
    Record& record = records.emplace_back();
    std::istringstream keys(headings);
    std::istringstream values(line);
    for (std::string key; std::getline(keys, key, '\t');) std::getline(values, record[key], '\t');
    for (const std::string& key : needed) {
      if (record[key].empty()) fail("{}:{}: no '{}'", path.string(), records.size() + 1, key);
    }
  }
  return records;
}

bool is_irregular(const std::string& kind) {
  return std::ranges::any_of(std::array{"graph", "circuit", "linear programming"},
      [&](const char* word) { return kind.find(word) != std::string::npos; });
}

/// Whether the matrix is square, with values that are meant to be solved with.
bool is_solvable(const Record& record) {
  return record.at("rows") == record.at("cols") && record.at("field") != "pattern" &&
         record.at("kind").find("use for its structure") == std::string::npos;
}

}  // namespace

std::vector<Case> suite(const fs::path& data) {
  const Operations products{spmv, spmv_t, spmv_plan, spmv_refresh, spmv_refresh_only};
  const Operations squares{spgemm, spgemm_refresh};
  const Operations on_mesh =
      products | squares |
      Operations{spmv_best, spmm, assembly_refresh, Operation::ptap, trsv, ilu0, ilu0_refresh};
  const Operations cg{cg_jacobi, cg_jacobi_graph};
  const Operations on_definite_mesh = on_mesh | cg | Operations{ic0};
  const Operations solve = cg | Operations{solve_cg_jacobi, solve_cg_icc, solve_cg_icc_multicolor,
                                    solve_cg_icc_block, solve_cg_amg, amg_refresh};
  const Operations general_solve{
      solve_bcgs_jacobi, solve_bcgs_ilu, solve_gmres_jacobi, solve_gmres_ilu, solve_gmres_amg};

  std::vector<Case> cases;
  const auto generated = [&](const char* spec, const char* set, const Operations& operations) {
    cases.push_back({spec, spec, set, operations});
  };
  generated("diffusion3d:32", "small", products | solve);
  generated("diffusion3d:160", "mesh", on_definite_mesh | solve);
  generated("convection3d:32", "small", general_solve);
  generated("convection3d:160", "mesh", on_mesh | general_solve);
  generated("diffusion2d:2048", "mesh", on_definite_mesh);
  generated("diffusion27:100", "mesh", on_definite_mesh);
  generated("elasticity3d:60", "mesh", on_definite_mesh);
  generated("helmholtz3d:126", "mesh", on_mesh);
  generated("rmat:21", "irregular", products | Operations{spmm});
  generated("rmat:16", "irregular", squares);

  // Left out are products that would be dense, and chains that take the peer minutes to factor.
  const Operations multiplies{spmv, spmv_t, spmm};
  const Operations factors = multiplies | Operations{trsv, ilu0, cg_jacobi};
  for (const char* spec : {"shuffled:1000", "arrow:1000", "banded:1000", "quartic:1000",
           "shuffled:100000", "quartic:100000"})
    generated(spec, "wide", factors | Operations{spgemm, Operation::ptap});
  generated("banded:100000", "wide", multiplies | Operations{cg_jacobi, spgemm, Operation::ptap});
  for (const char* spec : {"tall:1000", "tall:100000", "arrow:100000"})
    generated(spec, "wide", multiplies);
  for (const char* spec : {"shuffled:10000000", "arrow:10000000", "tall:10000000"})
    generated(spec, "wide", {spmv, spmv_t});
  if (data.empty()) return cases;

  const auto refined = [&](const char* mesh, const char* how, const Operations& operations) {
    cases.push_back({fmt::format("mesh:{}:{}", mesh, how),
        fmt::format("mesh:{}.txt.gz:{}", (data / "meshes" / mesh).string(), how), "mesh",
        operations});
  };
  refined("circular_hole", "3", on_definite_mesh);
  refined("cube_cylinder", "3:rcm", on_definite_mesh);
  refined("cube_cylinder", "2", {assembly_refresh});

  const fs::path folder = data / "matrices";
  for (Record& record :
      read_table(folder / "INDEX.tsv", {"name", "rows", "cols", "field", "kind", "spd"})) {
    Case test{record["name"], (folder / (record["name"] + ".mtx.gz")).string(),
        is_irregular(record["kind"]) ? "irregular" : "small",
        record["spd"].starts_with("yes") ? products | cg : products};
    if (test.set == "irregular") test.operations = test.operations | squares;
    if (test.set == "small" && is_solvable(record)) test.operations.insert(trsv_direct);
    cases.push_back(std::move(test));
  }
  return cases;
}

Case given_case(const std::string& source) { return {source, source, "given", all_operations()}; }

}  // namespace sparsa::bench
