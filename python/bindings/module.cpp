// The module sparsa._core: devices, errors and enums.
#include <nanobind/stl/string.h>

#include <map>
#include <mutex>

#include "any.hpp"
#include "sparsa/options.hpp"

namespace sparsa::python {
namespace {

void raise_in_python(const Error& error) {
  // A file's name, or text quoted from it, need not be UTF-8.
  const auto message = nb::steal(PyUnicode_FromFormat("%s", error.what()));
  if (const auto* pivot = dynamic_cast<const ZeroPivot*>(&error)) {
    const nb::object type = nb::module_::import_("sparsa").attr("ZeroPivotError");
    return PyErr_SetObject(type.ptr(), type(message, pivot->row()).ptr());
  }
  PyObject* type = PyExc_RuntimeError;
  if (error.kind() == Error::Kind::input) type = PyExc_ValueError;
  if (error.kind() == Error::Kind::memory) type = PyExc_MemoryError;
  PyErr_SetObject(type, message.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    raise_in_python(error);
  }
}

}  // namespace

const Device& device_numbered(int ordinal) {
  static std::mutex mutex;
  static auto& devices = *new std::map<int, Device>;  // CUDA may shut down before static objects.
  const std::scoped_lock lock(mutex);
  if (!devices.contains(ordinal))
    devices.emplace(ordinal, ordinal < 0 ? Device::cpu() : Device::cuda(ordinal));
  return devices.at(ordinal);
}

void check_signals() {
  const HeldGil gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace sparsa::python

NB_MODULE(_core, module) {
  using namespace sparsa;
  using namespace sparsa::python;

  // Objects that a traceback or a daemon thread still holds at exit are no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = SPARSA_VERSION;

  nb::enum_<ScalarType>(module, "ScalarType")
      .value("float32", ScalarType::float32)
      .value("float64", ScalarType::float64)
      .value("complex64", ScalarType::complex64)
      .value("complex128", ScalarType::complex128);
  nb::enum_<Op>(module, "Op")
      .value("N", Op::plain)
      .value("T", Op::transpose)
      .value("H", Op::adjoint);

  module.def("cuda_count", &Device::cuda_count);
  module.def("ordinal_of", [](const std::string& name) { return Device::parse(name).ordinal(); });
  module.def("describe", [](int ordinal) { return device_numbered(ordinal).description(); });
  module.def(
      "synchronize", [](int ordinal) { device_numbered(ordinal).synchronize(); }, WithoutGil());
  module.def("set_threads", &set_threads);
  module.def("options_help", &Options::help);

  bind_matrices(module);
  bind_operators(module);
  bind_solver(module);
}
