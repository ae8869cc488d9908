// What the manual's samples take as given.
#pragma once

#include <cstdio>

#if __has_include(<mpi.h>)
#include "sparsa/mpi.hpp"
#endif
#include "backend/patterns.hpp"
#include "sparsa/sparsa.hpp"

struct Given {
  sparsa::Device device;
  sparsa::Matrix<double> A, B, K, L, M, P;
  sparsa::Vector<double> b, x, y, z, U, V, coordinates, items;
  std::vector<double> values, next, block, frequencies;
  std::vector<int> offsets, columns, unknowns;
  double alpha, beta, loss;
  int n, k, ld, elements;
  char** argv;
};
