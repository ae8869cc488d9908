#pragma once

#include <vector>

#include "any.hpp"
#include "sparsa/operator.hpp"
#include "sparsa/options.hpp"

namespace sparsa::python {

/// A multiply, a substitution or a preconditioner that runs without Python.
struct AnyOperator {
  Any<LinearOperator> held;
};

/// Refuses a word that is no option.
Options options_from(std::vector<std::string> words);

}  // namespace sparsa::python
