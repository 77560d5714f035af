// What all models that score in one pass share.
#include "bindings/quick_call.hpp"
#include "scoring/head.hpp"

namespace valent {
namespace {

py::tuple score_column(const Scorer& scorer, const Texts& texts, int threads) {
  return scored(texts, scorer.outputs(),
                [&](const Scores& out) { scorer.score_column(texts.rows, threads, out); });
}

// One str to one Result.
struct SingleCall {
  py::object owner;
  const Scorer& scorer;
  py::tuple labels;
  py::type result_type;
  py::str names[4];  // the first slots of a Result: label, score, labels, outputs

  py::object operator()(const Text& text) const {
    const auto packed = py::reinterpret_steal<py::object>(
        PyBytes_FromStringAndSize(nullptr, scorer.outputs() * sizeof(float)));
    if (!packed) throw py::error_already_set();
    auto* outputs = reinterpret_cast<float*>(PyBytes_AS_STRING(packed.ptr()));
    const Verdict verdict = releasing_for(text, [&] { return scorer.score(text, outputs); });

    auto* type = reinterpret_cast<PyTypeObject*>(result_type.ptr());
    const auto result = py::reinterpret_steal<py::object>(type->tp_alloc(type, 0));
    if (!result) throw py::error_already_set();
    PyObject* label = verdict.label < 0 ? Py_None : PyTuple_GetItem(labels.ptr(), verdict.label);
    if (!label) throw py::error_already_set();
    py::setattr(result, names[0], label);
    py::setattr(result, names[1], py::float_(verdict.score));
    py::setattr(result, names[2], labels);
    py::setattr(result, names[3], packed);
    // It is in no cycle, and a million kept results would slow each of the collector's passes.
    PyObject_GC_UnTrack(result.ptr());
    return result;
  }
};

py::object single_call(const py::object& self, const py::tuple& labels,
                       const py::type& result_type) {
  const py::tuple slots = result_type.attr("__slots__");
  return quick_call(SingleCall{self,
                               self.cast<const Scorer&>(),
                               labels,
                               result_type,
                               {slots[0], slots[1], slots[2], slots[3]}});
}

}  // namespace

void bind_scorers(py::module_& module) {
  py::class_<Head>(module, "Head")
      .def(py::init([](size_t classes, int kind, std::vector<float> scores, int32_t neutral) {
        return Head{classes, Head::Kind(kind), std::move(scores), neutral};
      }));
  py::class_<Scorer>(module, "Scorer").def("score", score_column).def("single_call", single_call);
}

}  // namespace valent
