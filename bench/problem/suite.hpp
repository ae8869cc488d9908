// Which matrices are measured, and with which operations.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "operation.hpp"

namespace sparsa::bench {

struct Case {
  std::string name;    ///< As the results show it.
  std::string source;  ///< What `Problem` loads.
  std::string set;     ///< "mesh", "irregular", "small", "wide" or "given".
  Operations operations;
};

/// Every set. `data` holds the folders `matrices` and `meshes`; if the path is empty, the suite has
/// the generated matrices alone.
[[nodiscard]] std::vector<Case> suite(const std::filesystem::path& data);

/// A matrix named on the command line.
[[nodiscard]] Case given_case(const std::string& source);

}  // namespace sparsa::bench
