// A function of one str that bypasses pybind11's dispatch, which takes as long as scoring a tweet.
#pragma once

#include "bindings/bindings.hpp"

namespace valent {

template <class Work>
auto releasing_for(const Text& text, const Work& work) {
  return text.size > 4096 ? without_gil(work) : work();  // below that, retaking the GIL costs more
}

template <class Body>
py::object quick_call(Body body) {
  static PyMethodDef method{
      "call",
      [](PyObject* capsule, PyObject* argument) -> PyObject* {
        try {
          if (!PyUnicode_Check(argument))
            raise_error("TextTypeError",
                        std::string("expected a str, not ") + Py_TYPE(argument)->tp_name);
          const auto* own = static_cast<const Body*>(PyCapsule_GetPointer(capsule, nullptr));
          return (*own)(view_of(argument, 0)).release().ptr();
        } catch (...) {
          py::detail::try_translate_exceptions();
          return nullptr;
        }
      },
      METH_O, nullptr};
  const py::capsule capsule(new Body(std::move(body)),
                            [](void* it) { delete static_cast<Body*>(it); });
  return py::reinterpret_steal<py::object>(PyCFunction_New(&method, capsule.ptr()));
}

}  // namespace valent
