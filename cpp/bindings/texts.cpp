// Views of Python and NumPy strings.
#include <cmath>
#include <unordered_map>

#include "bindings/bindings.hpp"

namespace valent {
namespace {

bool is_missing(PyObject* item) {
  if (item == Py_None) return true;
  if (PyFloat_Check(item)) return std::isnan(PyFloat_AS_DOUBLE(item));
  const auto type = py::str(py::type::handle_of(item).attr("__name__")).cast<std::string>();
  if (type == "float32" || type == "float16") return std::isnan(PyFloat_AsDouble(item));
  return type == "NAType" || type == "NaTType";
}

[[noreturn]] void refuse(PyObject* item, size_t row) {
  const std::string advice = PyBytes_Check(item) ? "; decode it first" : "";
  raise_error("TextTypeError", "row " + std::to_string(row) + " holds a value of type " +
                                   Py_TYPE(item)->tp_name + ", not text" + advice);
}

Texts from_iterable(const py::handle& items) {
  // A tuple of our own keeps the strings alive whatever other threads do to the caller's list.
  const auto tuple = py::reinterpret_steal<py::tuple>(PySequence_Tuple(items.ptr()));
  if (!tuple) throw py::error_already_set();
  Texts texts{std::vector<Text>(tuple.size()), tuple};
  for (size_t row = 0; row < texts.rows.size(); ++row) {
    PyObject* item = PyTuple_GET_ITEM(tuple.ptr(), row);
    if (PyUnicode_Check(item)) {
      texts.rows[row] = view_of(item, row);
    } else if (!is_missing(item)) {
      refuse(item, row);
    }
  }
  return texts;
}

// A one-dimensional array of fixed-width strings in native byte order.
Texts from_numpy(const py::array& array) {
  Texts texts{std::vector<Text>(array.size()), array};
  for (size_t row = 0; row < texts.rows.size(); ++row) {
    const char* units =
        static_cast<const char*>(array.data()) + py::ssize_t(row) * array.strides(0);
    size_t size = array.itemsize() / 4;
    while (size && !std::memcmp(units + 4 * (size - 1), "\0\0\0", 4)) --size;
    texts.rows[row] = {units, checked_size(size, row), Encoding::kUcs4};
  }
  return texts;
}

Texts take(const py::object& self, const Array<int64_t>& rows) {
  const Texts& source = self.cast<const Texts&>();
  Texts texts{{}, source.owner};
  texts.rows.reserve(rows.size());
  for (const int64_t row : std::span(rows.data(), rows.size()))
    texts.rows.push_back(source.rows.at(row));
  return texts;
}

Texts join(const py::list& parts) {
  Texts texts{{}, py::tuple(parts)};
  for (const py::handle part : parts) {
    const auto& rows = part.cast<const Texts&>().rows;
    texts.rows.insert(texts.rows.end(), rows.begin(), rows.end());
  }
  return texts;
}

// Numbers the distinct texts in order of appearance: each row's number, and each number's first
// row.
py::tuple distinct(const Texts& texts) {
  Array<int64_t> numbers(py::ssize_t(texts.rows.size()));
  std::vector<int64_t> firsts;
  std::unordered_map<std::string_view, int64_t> seen[size_t(Encoding::kUcs4) + 1];
  for (size_t row = 0; row < texts.rows.size(); ++row) {
    const Text& text = texts.rows[row];
    const size_t unit = text.encoding == Encoding::kUcs4   ? 4
                        : text.encoding == Encoding::kUcs2 ? 2
                                                           : 1;
    const std::string_view bytes(static_cast<const char*>(text.data), text.size * unit);
    const auto [entry, is_new] = seen[size_t(text.encoding)].try_emplace(bytes, firsts.size());
    if (is_new) firsts.push_back(int64_t(row));
    numbers.mutable_data()[row] = entry->second;
  }
  return py::make_tuple(numbers, Array<int64_t>(py::ssize_t(firsts.size()), firsts.data()));
}

py::list to_list(const Texts& texts) {
  py::list list;
  Buffer<char> scratch;
  for (const Text& text : texts.rows) {
    const std::string_view utf8 = text.utf8(scratch);
    PyObject* item = text.missing() ? Py_NewRef(Py_None)
                                    : PyUnicode_DecodeUTF8(utf8.data(), utf8.size(), "replace");
    if (!item) throw py::error_already_set();
    list.append(py::reinterpret_steal<py::object>(item));
  }
  return list;
}

Array<int64_t> sizes(const Texts& texts) {
  Array<int64_t> values(py::ssize_t(texts.rows.size()));
  std::ranges::transform(texts.rows, values.mutable_data(), &Text::size);
  return values;
}

}  // namespace

uint32_t checked_size(size_t size, size_t row) {
  if (size > kMaxTextSize) {
    throw std::invalid_argument("the text in row " + std::to_string(row) +
                                " is longer than the limit of " + std::to_string(kMaxTextSize) +
                                " characters");
  }
  return uint32_t(size);
}

// Never asks Python for UTF-8, which would hold the GIL and leave a copy inside every string.
Text view_of(PyObject* text, size_t row) {
#if PY_VERSION_HEX < 0x030C0000
  if (PyUnicode_READY(text)) throw py::error_already_set();
#endif
  const int width = PyUnicode_KIND(text);
  const Encoding encoding = PyUnicode_IS_ASCII(text) ? Encoding::kUtf8
                            : width == 1             ? Encoding::kLatin1
                            : width == 2             ? Encoding::kUcs2
                                                     : Encoding::kUcs4;
  return {PyUnicode_DATA(text), checked_size(PyUnicode_GET_LENGTH(text), row), encoding};
}

void bind_texts(py::module_& module) {
  py::class_<Texts>(module, "Texts")
      .def_static("from_iterable", from_iterable)
      .def_static("from_numpy", from_numpy)
      .def_static("from_arrow", texts_from_arrow)
      .def_static("join", join)
      .def("__len__", [](const Texts& texts) { return texts.rows.size(); })
      .def("take", take)
      .def("distinct", distinct)
      .def("slice",
           [](const Texts& texts, size_t first, size_t end) {
             end = std::min(end, texts.rows.size());
             return Texts{{texts.rows.begin() + std::min(first, end), texts.rows.begin() + end},
                          texts.owner};
           })
      .def("total_size",
           [](const Texts& texts) {
             size_t total = 0;
             for (const Text& text : texts.rows) total += text.size;
             return total;
           })
      .def("to_list", to_list)
      .def("sizes", sizes);
}

}  // namespace valent
