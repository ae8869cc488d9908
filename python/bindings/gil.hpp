// Scopes with and without the GIL. Before 3.14, Python ends a daemon thread that asks for it at
// exit by unwinding its stack, which through C++ aborts the process. These park the thread instead.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace sparsa::python {

template <class Take>
auto taking_gil(const Take& take) noexcept {
  try {
    return take();
  } catch (...) {
    while (true) pause();
  }
}

class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    taking_gil([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

class HeldGil {
 public:
  HeldGil() = default;
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = taking_gil(PyGILState_Ensure);
};

using WithoutGil = nanobind::call_guard<ReleasedGil>;

}  // namespace sparsa::python
