// The lines that PETSc prints, to standard output.
#pragma once

#include "sparsa/report.hpp"

namespace sparsa::detail {

struct StepNorms {
  NormType type;  ///< Of the monitored one.
  double monitored = 0;
  double truth = 0;
  double relative_truth = 0;
};

void print_step(const Options& options, int iteration, const StepNorms& norms);
void print_reason(const Options& options, const Outcome& outcome);

/// For options in which nothing is left automatic.
void print_view(const Options& options, double rtol, const std::string& preconditioner,
    const std::string& matrix);

}  // namespace sparsa::detail
