// The lexicon engine and the drop-in VADER.
#include "bindings/quick_call.hpp"
#include "lexicon/scorer.hpp"
#include "text/spans.hpp"
#include "vader/analyzer.hpp"

namespace valent {
namespace {

template <class Enum>
Enum choose(const py::handle& value, std::initializer_list<std::string_view> names) {
  const auto name = value.cast<std::string>();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::invalid_argument("no rule takes the value " + name);
  return Enum(found - names.begin());
}

Rules read_rules(const py::dict& rules) {
  const auto number = [&](const char* name) { return rules[name].cast<float>(); };
  return {choose<Negation>(rules["negation"], {"soft_shift", "shift", "scale"}),
          number("negation_shift"),
          number("negated_positive"),
          number("negated_negative"),
          number("negation_reach"),
          number("negation_lookback"),
          rules["additive"].cast<bool>(),
          number("negative_weight"),
          rules["damps_repeats"].cast<bool>(),
          number("names"),
          number("capitals"),
          number("elongation"),
          number("exclamation"),
          number("question"),
          number("before_contrast"),
          number("after_contrast"),
          number("concession"),
          number("irrealis"),
          choose<Pooling>(rules["pooling"], {"damped", "mean", "strongest"}),
          number("unit"),
          number("softness"),
          number("neutral_below"),
          number("neutral_above")};
}

Stems stems_from(const py::object& stem) {
  if (stem.is_none()) return {};
  return Stems([stem](std::string_view form) {
    const py::gil_scoped_acquire acquired;
    return stem(py::bytes(form).attr("decode")("utf-8", "replace")).cast<std::string>();
  });
}

// `numbers` has a row for each term: valence, negated valence, factor, role, and its dimensions.
LexiconScorer make_lexicon(const Texts& texts, const Array<float>& numbers, const py::dict& rules,
                           bool only_dimensions, const py::object& stem) {
  if (numbers.ndim() != 2 || size_t(numbers.shape(0)) != texts.rows.size() || numbers.shape(1) < 4)
    throw std::invalid_argument("each term needs a row of numbers");
  const size_t width = numbers.shape(1);
  Dimensions dimensions{width - 4, {}, only_dimensions};
  std::vector<Term> terms;
  Buffer<char> scratch;
  for (const float* row = numbers.data(); const Text& text : texts.rows) {
    const auto role = Role(row[3]);
    const bool has_ratings = std::any_of(row + 4, row + width, [](float it) { return it != 0; });
    // In a list with dimensions, a word rated 0 throughout still lowers the means.
    const bool rated = row[0] != 0 || has_ratings || (row[1] != 0 && row[1] == row[1]) ||
                       (dimensions.count &&
                        (role == Role::kNone || (role == Role::kModifier && !only_dimensions)));
    terms.push_back({std::string(text.utf8(scratch)), {row[0], row[1], row[2], role, rated}});
    dimensions.values.insert(dimensions.values.end(), row + 4, row + width);
    row += width;
  }
  return {terms,
          {rules["literal"].cast<bool>(), rules["elision"].cast<bool>(), stems_from(stem)},
          read_rules(rules),
          std::move(dimensions)};
}

py::tuple find_opinions(const LexiconScorer& scorer, const Texts& texts, int threads) {
  Ragged<2> found = without_gil([&] { return scorer.find_opinions(texts.rows, threads); });
  return py::make_tuple(to_array<float>(std::move(found.items[1]), found.size),
                        to_array<int32_t>(std::move(found.items[0]), found.size),
                        take_offsets(found, texts));
}

// The opinions as (place, term, share of the raw score, negator, modifiers, effects), and the
// places of the negation scopes. A place is (start, end) in characters, or None.
py::tuple trace(const LexiconScorer& scorer, const py::str& text) {
  // Copied, since a finalizer may score on this thread while the result is built.
  const Reader& reader = scorer.read(view_of(text.ptr(), 0));
  const std::vector opinions(reader.opinions().begin(), reader.opinions().end());
  const std::vector scopes(reader.negation_scopes().begin(), reader.negation_scopes().end());
  std::vector<std::pair<uint32_t, uint32_t>> places;
  CharacterCounter characters(reader.tokenizer().raw());
  for (const Token& token : reader.tokens())
    places.push_back({characters.at(token.begin), characters.at(token.end)});
  const auto place = [&](TokenRange range) -> py::object {
    if (range.empty()) return py::none();
    return py::make_tuple(places[range.first].first, places[range.end - 1].second);
  };
  py::list found, negated;
  const std::vector<float> shares = Tally::shares(opinions, scorer.rules());
  for (size_t index = 0; index < opinions.size(); ++index) {
    const Opinion& it = opinions[index];
    found.append(py::make_tuple(place({it.first, it.end}), it.term - 1, shares[index],
                                place(it.negator), place(it.modifiers), it.degree, it.effects));
  }
  for (const TokenRange scope : scopes) {
    if (!scope.empty()) negated.append(place(scope));
  }
  return py::make_tuple(found, negated);
}

vader::Analyzer make_vader(const vader::Tables::Values& valences,
                           const vader::Tables::Values& boosters,
                           const vader::Tables::Values& idioms,
                           const std::vector<std::string>& negators,
                           const std::map<uint32_t, std::string>& emoji) {
  const vader::Unicode unicode{
      [](char32_t code) { return bool(Py_UNICODE_ISSPACE(code)); },
      [](char32_t code) { return bool(Py_UNICODE_ISUPPER(code)); },
      [](char32_t code) { return Py_UNICODE_ISLOWER(code) || Py_UNICODE_ISTITLE(code); },
      [](char32_t code) { return char32_t(Py_UNICODE_TOLOWER(code)); }};
  return {{valences, boosters, idioms, negators, {emoji.begin(), emoji.end()}},
          {unicode, PY_VERSION_HEX >= 0x030C0000}};
}

py::object polarity_call(const py::object& self) {
  const py::tuple keys = py::make_tuple("neg", "neu", "pos", "compound");
  return quick_call([self, keys, &analyzer = self.cast<const vader::Analyzer&>()](
                        const Text& text) -> py::object {
    const auto numbers = releasing_for(text, [&] { return analyzer.analyze(text); });
    py::dict result;
    for (size_t index = 0; const double number :
                           {numbers.negative, numbers.neutral, numbers.positive, numbers.compound})
      result[py::handle(PyTuple_GET_ITEM(keys.ptr(), index++))] = py::float_(number);
    return result;
  });
}

}  // namespace

void bind_lexicons(py::module_& module) {
  py::class_<LexiconScorer, Scorer>(module, "LexiconScorer")
      .def(py::init(&make_lexicon))
      .def("find_opinions", find_opinions)
      .def("trace", trace);
  py::class_<vader::Analyzer, Scorer>(module, "Vader")
      .def(py::init(&make_vader))
      .def("polarity_call", polarity_call);
}

}  // namespace valent
