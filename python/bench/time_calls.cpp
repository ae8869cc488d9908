// The C++ side of bench/compare_python.py, which loads this with ctypes.
#include <cstdio>
#include <functional>

#include "sparsa/generate.hpp"
#include "sparsa/multiply.hpp"
#include "sparsa/product.hpp"
#include "sparsa/solver.hpp"

using namespace sparsa;

/// Is given a function that makes a number of calls, and waits for the device.
using Timer = void (*)(void (*repeat)(int calls));

/// `operation` is multiply, product, triangular, or a solver's options. Returns false on a failure.
extern "C" bool with_calls(const char* spec, const char* where, const char* operation,
    const double* right_side, Timer timer) {
  static std::function<void(int)> repeat;
  try {
    const Device device = Device::parse(where);
    const Matrix<double> A = generate<double>(spec, device);
    const Vector<double> b(std::span(right_side, A.rows()), device);
    Vector<double> x = A.right_vector();
    const Triangular lower(A, Triangle::lower);
    Solver solver(A, Options::parse(operation));

    bool converged = true;
    std::function<void()> call = [&] { converged &= solver.solve(b, x).converged(); };
    const std::string_view name = operation;
    if (name == "multiply") call = [&] { multiply(A, b, x); };
    if (name == "product") call = [&] { static_cast<void>(product(A, A).matrix()); };
    if (name == "triangular") call = [&] { lower.solve(b, x); };
    repeat = [&](int calls) {
      for (int i = 0; i < calls; ++i) call();
      device.synchronize();
    };
    timer([](int calls) { repeat(calls); });
    return converged;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return false;
  }
}
