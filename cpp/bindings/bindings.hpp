// What the binding files share. This folder is the only one that sees Python.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "scoring/scorer.hpp"
#include "text/ragged.hpp"

namespace valent {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

// A column, and whatever keeps the memory that it points into alive.
struct Texts {
  std::vector<Text> rows;
  py::object owner;
  std::optional<std::vector<Text>> targets = {};  // one for each row
};

// `text` is a str. The view holds for as long as it lives.
Text view_of(PyObject* text, size_t row);
Texts texts_from_arrow(const py::object& source);

[[noreturn]] void raise_error(const char* name, const std::string& message);
uint32_t checked_size(size_t size, size_t row);

// Hands a buffer's memory to NumPy.
template <class As, class T>
Array<As> to_array(Buffer<T>&& buffer, size_t size) {
  static_assert(sizeof(As) == sizeof(T));
  auto* kept = new Buffer<T>(std::move(buffer));
  const py::capsule owner(kept, [](void* it) { delete static_cast<Buffer<T>*>(it); });
  return Array<As>(py::ssize_t(size), reinterpret_cast<As*>(kept->data()), owner);
}

// The arrays of a Results, which fill(Scores) writes with the GIL released.
template <class Fill>
py::tuple scored(const Texts& texts, size_t classes, const Fill& fill) {
  const auto rows = py::ssize_t(texts.rows.size());
  Array<int32_t> labels(rows);
  Array<float> scores(rows), probabilities({rows, py::ssize_t(classes)});
  const Scores out{labels.mutable_data(), scores.mutable_data(), probabilities.mutable_data()};
  {
    const py::gil_scoped_release released;
    fill(out);
  }
  return py::make_tuple(labels, scores, probabilities);
}

template <size_t kArrays>
Array<int64_t> take_offsets(Ragged<kArrays>& ragged, const Texts& texts) {
  return to_array<int64_t>(std::move(ragged.offsets), texts.rows.size() + 1);
}

template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

void bind_texts(py::module_& module);
void bind_lexicons(py::module_& module);
void bind_features(py::module_& module);
void bind_scorers(py::module_& module);
void bind_tokenizers(py::module_& module);
void bind_encoder(py::module_& module);

}  // namespace valent
