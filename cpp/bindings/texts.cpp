// Views of Python and NumPy strings.
#include <cmath>
#include <unordered_map>

#include "bindings/bindings.hpp"
#include "text/scripts.hpp"
#include "text/spans.hpp"

namespace valent {
namespace {

[[gnu::noinline]] bool is_missing(PyObject* item) {
  if (item == Py_None) return true;
  if (PyFloat_Check(item)) return std::isnan(PyFloat_AS_DOUBLE(item));
  const auto type = py::str(py::type::handle_of(item).attr("__name__")).cast<std::string>();
  if (type == "float32" || type == "float16") return std::isnan(PyFloat_AsDouble(item));
  return type == "NAType" || type == "NaTType";
}

[[noreturn, gnu::noinline]] void refuse(PyObject* item, size_t row) {
  const std::string advice = PyBytes_Check(item) ? "; decode it first" : "";
  raise_error("TextTypeError", "row " + std::to_string(row) + " holds a value of type " +
                                   Py_TYPE(item)->tp_name + ", not text" + advice);
}

[[noreturn, gnu::noinline]] void refuse_size(size_t row) {
  throw std::invalid_argument("the text in row " + std::to_string(row) +
                              " is longer than the limit of " + std::to_string(kMaxTextSize) +
                              " characters");
}

// Never asks Python for UTF-8, which would hold the GIL and leave a copy inside every string.
[[gnu::always_inline]] inline Text view(PyObject* text, size_t row) {
#if PY_VERSION_HEX < 0x030C0000
  if (PyUnicode_READY(text)) throw py::error_already_set();
#endif
  // By arithmetic, since a column mixes the kinds unpredictably and one thread views it all.
  const bool ascii = PyUnicode_IS_ASCII(text);
  const auto encoding = Encoding(int(Encoding::kLatin1) + PyUnicode_KIND(text) / 2 - ascii);
  const size_t header = sizeof(PyCompactUnicodeObject) -
                        ascii * (sizeof(PyCompactUnicodeObject) - sizeof(PyASCIIObject));
  const void* data =
      PyUnicode_IS_COMPACT(text) ? reinterpret_cast<char*>(text) + header : PyUnicode_DATA(text);
  return {data, checked_size(PyUnicode_GET_LENGTH(text), row), encoding};
}

Texts from_iterable(const py::handle& items) {
  // A tuple of our own keeps the strings alive whatever other threads do to the caller's list.
  const auto tuple = py::reinterpret_steal<py::tuple>(PySequence_Tuple(items.ptr()));
  if (!tuple) throw py::error_already_set();
  Texts texts{std::vector<Text>(tuple.size()), tuple};
  for (size_t row = 0; row < texts.rows.size(); ++row) {
    __builtin_prefetch(PyTuple_GET_ITEM(tuple.ptr(), std::min(row + 16, texts.rows.size() - 1)));
    PyObject* item = PyTuple_GET_ITEM(tuple.ptr(), row);
    if (PyUnicode_Check(item)) {
      texts.rows[row] = view(item, row);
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

Texts take(const Texts& source, const Array<int64_t>& rows) {
  const auto chosen = [&](const std::vector<Text>& from) {
    std::vector<Text> taken;
    taken.reserve(rows.size());
    for (const int64_t row : std::span(rows.data(), rows.size())) taken.push_back(from.at(row));
    return taken;
  };
  Texts texts{chosen(source.rows), source.owner};
  if (source.targets) texts.targets = chosen(*source.targets);
  return texts;
}

Texts slice(const Texts& source, size_t first, size_t end) {
  end = std::min(end, source.rows.size()), first = std::min(first, end);
  Texts texts{{source.rows.begin() + first, source.rows.begin() + end}, source.owner};
  if (source.targets)
    texts.targets.emplace(source.targets->begin() + first, source.targets->begin() + end);
  return texts;
}

// Parts of the given rows, by character offsets.
Texts spans(const Texts& source, const Array<int64_t>& rows, const Array<int64_t>& starts,
            const Array<int64_t>& ends) {
  if (starts.size() != rows.size() || ends.size() != rows.size())
    throw std::invalid_argument("each span needs a row, a start and an end");
  Texts texts = take(source, rows);
  Slicer slicer;
  for (size_t row = 0; row < texts.rows.size(); ++row)
    texts.rows[row] = slicer.slice(texts.rows[row], starts.data()[row], ends.data()[row]);
  return texts;
}

// The parts all have targets, or none has.
Texts join(const py::list& parts) {
  Texts texts{{}, py::tuple(parts)};
  std::vector<Text> targets;
  for (const py::handle item : parts) {
    const Texts& part = item.cast<const Texts&>();
    texts.rows.insert(texts.rows.end(), part.rows.begin(), part.rows.end());
    if (part.targets) targets.insert(targets.end(), part.targets->begin(), part.targets->end());
    if (part.targets && !texts.targets) texts.targets.emplace();
  }
  if (texts.targets && targets.size() != texts.rows.size())
    throw std::invalid_argument("only some of the texts have targets");
  if (texts.targets) texts.targets = std::move(targets);
  return texts;
}

// One target serves every row.
Texts with_targets(const Texts& texts, const Texts& targets, bool one_for_all) {
  if (targets.rows.size() != (one_for_all ? 1 : texts.rows.size())) {
    throw std::invalid_argument("there are " + std::to_string(texts.rows.size()) + " texts and " +
                                std::to_string(targets.rows.size()) + " targets");
  }
  return {texts.rows, py::make_tuple(texts.owner, targets.owner),
          one_for_all ? std::vector(texts.rows.size(), targets.rows[0]) : targets.rows};
}

// Numbers the distinct rows in order of appearance: each row's number, and each number's first
// row.
py::tuple distinct(const Texts& texts) {
  using Key = std::tuple<std::string_view, Encoding, std::string_view, Encoding>;
  const auto bytes = [](const Text& text) {
    return std::string_view(static_cast<const char*>(text.data), text.size * text.unit());
  };
  const auto hash = [](const Key& key) {
    return std::hash<std::string_view>()(get<0>(key)) +
           31 * std::hash<std::string_view>()(get<2>(key));
  };
  std::unordered_map<Key, int64_t, decltype(hash)> seen(texts.rows.size());
  Array<int64_t> numbers(py::ssize_t(texts.rows.size()));
  std::vector<int64_t> firsts;
  for (size_t row = 0; row < texts.rows.size(); ++row) {
    const Text text = texts.rows[row], target = texts.targets ? (*texts.targets)[row] : Text{};
    const auto [entry, is_new] = seen.try_emplace(
        {bytes(text), text.encoding, bytes(target), target.encoding}, firsts.size());
    if (is_new) firsts.push_back(int64_t(row));
    numbers.mutable_data()[row] = entry->second;
  }
  return py::make_tuple(numbers, Array<int64_t>(py::ssize_t(firsts.size()), firsts.data()));
}

// (starts, ends, each text's first span)
template <auto kFind>
py::tuple find(const Texts& texts, int threads) {
  Ragged<2> found = without_gil([&] { return kFind(texts.rows, threads); });
  return py::make_tuple(to_array<int32_t>(std::move(found.items[0]), found.size),
                        to_array<int32_t>(std::move(found.items[1]), found.size),
                        take_offsets(found, texts));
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
  if (size > kMaxTextSize) refuse_size(row);
  return uint32_t(size);
}

Text view_of(PyObject* text, size_t row) { return view(text, row); }

void bind_texts(py::module_& module) {
  py::class_<Texts>(module, "Texts")
      .def_static("from_iterable", from_iterable)
      .def_static("from_numpy", from_numpy)
      .def_static("from_arrow", texts_from_arrow)
      .def_static("join", join)
      .def("__len__", [](const Texts& texts) { return texts.rows.size(); })
      .def("take", take)
      .def("distinct", distinct)
      .def("slice", slice)
      .def("spans", spans)
      .def("with_targets", with_targets)
      .def_property_readonly("has_targets", [](const Texts& texts) { return bool(texts.targets); })
      .def("targets", [](const Texts& texts) { return Texts{texts.targets.value(), texts.owner}; })
      .def("find_words", find<find_words>)
      .def("find_sentences", find<find_sentences>)
      .def("count_scripts",
           [](const Texts& texts, size_t sample) { return count_scripts(texts.rows, sample); })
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
