#include <chrono>

#include "bindings/bindings.hpp"
#include "runtime/cpu_count.hpp"
#include "runtime/isa.hpp"

namespace valent {

void raise_error(const char* name, const std::string& message) {
  py::set_error(py::module_::import("valent.errors").attr(name), message.c_str());
  throw py::error_already_set();
}

namespace {

unsigned long main_thread;  // the only one on which Python runs signal handlers

void hear_signals() {
  if (PyThread_get_thread_ident() != main_thread) return;
  // Seldom, since taking the GIL from a busy thread costs milliseconds.
  static std::chrono::steady_clock::time_point heard;
  const auto now = std::chrono::steady_clock::now();
  if (now - heard < std::chrono::milliseconds(100)) return;
  heard = now;
  const py::gil_scoped_acquire acquired;
  if (PyErr_CheckSignals()) throw py::error_already_set();
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  main_thread =
      py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  RowRuns::between_runs = hear_signals;
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const std::invalid_argument& error) {
      py::set_error(py::module_::import("valent.errors").attr("InputError"), error.what());
    }
  });
  module.def("available_cpus", available_cpus);
  module.def("cgroup_cpu_quota", cgroup_cpu_quota);
  module.def("supported_isas", supported_isas);
  module.def("select_isa", select_isa);
  module.def("active_isa", [] { return kernels().name; });
  module.def(
      "peak_int8",
      [](size_t turns, int threads) {
        const Kernels& active = kernels();
        parallel_for(size_t(threads), threads, [&](size_t) { active.peak_int8(turns); });
        return active.peak_int8(1) * turns * size_t(threads);
      },
      py::call_guard<py::gil_scoped_release>());
  bind_texts(module);
  bind_scorers(module);
  bind_lexicons(module);
  bind_features(module);
  bind_tokenizers(module);
  bind_encoder(module);
}

}  // namespace valent
