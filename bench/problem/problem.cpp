#include "problem/problem.hpp"

#include <regex>

#include "fail.hpp"

namespace sparsa::bench {

Problem::Problem(std::string source) : source_(std::move(source)), own_(shaped(source_)) {
  if (!source_.starts_with("mesh:")) return;
  std::smatch part;
  if (!std::regex_match(source_, part, std::regex("mesh:(.+):([0-9])(:rcm)?"))) {
    fail("'{}' is not mesh:FILE:REFINEMENTS[:rcm], with 0 to 9 refinements", source_);
  }
  Mesh mesh = refine(read_mesh(part.str(1)), std::stoi(part.str(2)));
  if (part[3].matched) mesh = renumber_by_rcm(std::move(mesh));
  own_ = {{mesh.vertex_count(), mesh.vertex_count()}, assemble(mesh)};
  mesh_ = std::move(mesh);
}

}  // namespace sparsa::bench
