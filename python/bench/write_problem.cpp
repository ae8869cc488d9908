// Gives bench/compare_interfaces.py the matrices that only the benchmark can make.
//
//   sparsa-write-problem MATRIX FILE
#include <cstdio>
#include <exception>

#include "fail.hpp"
#include "problem/problem.hpp"

int main(int argc, char** argv) try {
  using namespace sparsa;
  if (argc != 3) bench::fail("usage: sparsa-write-problem MATRIX FILE");
  const bench::Problem problem(argv[1]);
  if (problem.field() == Field::complex) {
    write_matrix(argv[2], problem.matrix<std::complex<double>>(Device::cpu()));
  } else {
    write_matrix(argv[2], problem.matrix<double>(Device::cpu()));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "sparsa-write-problem: %s\n", error.what());
  return 2;
}
