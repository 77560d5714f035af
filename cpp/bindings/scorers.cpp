// The lexicon, hashed features and the linear model.
#include "bindings/bindings.hpp"
#include "features/linear.hpp"
#include "features/matrix.hpp"

namespace valent {
namespace {

py::tuple score_column(const Scorer& scorer, const Texts& texts, int threads) {
  return scored(texts, scorer.classes(),
                [&](const Scores& out) { scorer.score_column(texts.rows, threads, out); });
}

// One str to one Result. It bypasses pybind11's dispatch, which takes as long as the scoring.
struct SingleCall {
  py::object owner;
  const Scorer& scorer;
  py::tuple labels;
  py::type result_type;
  py::str names[4];  // the slots of a Result: label, score, labels, probabilities

  py::object operator()(PyObject* argument) const {
    if (!PyUnicode_Check(argument)) raise_error("TextTypeError", "expected a str");
    const Text text = view_of(argument, 0);
    const size_t classes = labels.size();
    const auto packed = py::reinterpret_steal<py::object>(
        PyBytes_FromStringAndSize(nullptr, classes * sizeof(float)));
    if (!packed) throw py::error_already_set();
    std::optional<py::gil_scoped_release> released;
    if (text.size > 4096) released.emplace();  // below that, retaking the GIL costs more
    const Verdict verdict =
        scorer.score(text, reinterpret_cast<float*>(PyBytes_AS_STRING(packed.ptr())));
    released.reset();

    auto* type = reinterpret_cast<PyTypeObject*>(result_type.ptr());
    const auto result = py::reinterpret_steal<py::object>(type->tp_alloc(type, 0));
    if (!result) throw py::error_already_set();
    py::setattr(result, names[0],
                verdict.label < 0 ? Py_None : PyTuple_GET_ITEM(labels.ptr(), verdict.label));
    py::setattr(result, names[1], py::float_(verdict.score));
    py::setattr(result, names[2], labels);
    py::setattr(result, names[3], packed);
    return result;
  }
};

PyObject* call_single(PyObject* capsule, PyObject* argument) {
  try {
    return (*static_cast<SingleCall*>(PyCapsule_GetPointer(capsule, nullptr)))(argument)
        .release()
        .ptr();
  } catch (...) {
    py::detail::try_translate_exceptions();
    return nullptr;
  }
}

py::object single_call(const py::object& self, const py::tuple& labels,
                       const py::type& result_type) {
  static PyMethodDef method{"score_one", call_single, METH_O, nullptr};
  const Scorer& scorer = self.cast<const Scorer&>();
  if (labels.size() != scorer.classes())
    throw std::invalid_argument("the labels do not match the classes");
  const py::tuple slots = result_type.attr("__slots__");
  const py::capsule capsule(
      new SingleCall{self, scorer, labels, result_type, {slots[0], slots[1], slots[2], slots[3]}},
      [](void* call) { delete static_cast<SingleCall*>(call); });
  return py::reinterpret_steal<py::object>(PyCFunction_New(&method, capsule.ptr()));
}

using TermRow = std::tuple<std::string, float, int, float>;  // text, valence, role, factor

LexiconScorer make_lexicon(const std::vector<TermRow>& rows, const py::dict& rules) {
  std::vector<Term> terms;
  for (const auto& [text, valence, role, factor] : rows)
    terms.push_back({text, {valence, factor, Role(role)}});
  const auto rule = [&](const char* name) { return rules[name].cast<float>(); };
  return {
      terms,
      {rule("negation_shift"), rule("negation_reach"), rule("negative_weight"), rule("capitals"),
       rule("elongation"), rule("exclamation"), rule("question"), rule("before_contrast"),
       rule("after_contrast"), rule("concession"), rule("irrealis"), rule("neutral_band")}};
}

using Range = std::pair<uint32_t, uint32_t>;

FeatureExtractor make_extractor(uint32_t buckets, Range words, Range chars, bool negation,
                                bool opinions, const LexiconScorer* lexicon) {
  return {{buckets, words.first, words.second, chars.first, chars.second, negation, opinions},
          lexicon};
}

py::tuple feature_matrix(const FeatureExtractor& extractor, const Texts& texts, bool normalize,
                         int threads) {
  Ragged<2> matrix;
  {
    const py::gil_scoped_release released;
    matrix = count_features(extractor, texts.rows, normalize, threads);
  }
  return py::make_tuple(to_array<float>(std::move(matrix.items[1]), matrix.size),
                        to_array<int32_t>(std::move(matrix.items[0]), matrix.size),
                        to_array<int64_t>(std::move(matrix.offsets), texts.rows.size() + 1));
}

LinearScorer make_linear(const FeatureExtractor& extractor, const Array<int16_t>& table,
                         float scale, std::vector<float> bias, const Head& head) {
  return {extractor, {std::span(table.data(), table.size()), scale, bias}, head};
}

}  // namespace

void bind_scorers(py::module_& module) {
  py::class_<Head>(module, "Head").def(py::init<size_t, bool, std::vector<float>, int32_t>());
  py::class_<Scorer>(module, "Scorer").def("score", score_column).def("single_call", single_call);
  py::class_<LexiconScorer, Scorer>(module, "LexiconScorer").def(py::init(&make_lexicon));
  py::class_<FeatureExtractor>(module, "FeatureExtractor")
      .def(py::init(&make_extractor), py::keep_alive<1, 7>())
      .def("matrix", feature_matrix);
  py::class_<LinearScorer, Scorer>(module, "LinearScorer")
      .def(py::init(&make_linear), py::keep_alive<1, 2>());
}

}  // namespace valent
