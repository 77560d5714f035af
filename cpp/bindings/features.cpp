// Hashed features, the tagger and the linear model.
#include <deque>

#include "bindings/bindings.hpp"
#include "features/linear.hpp"
#include "features/matrix.hpp"

namespace valent {
namespace {

using Range = std::pair<uint32_t, uint32_t>;

FeatureExtractor make_extractor(uint32_t buckets, Range words, Range chars, bool negation,
                                bool opinions, uint32_t graded_tags, bool distinct,
                                const LexiconScorer* lexicon, const Tagger* tagger) {
  return {{buckets, words.first, words.second, chars.first, chars.second, negation, opinions,
           graded_tags, distinct},
          lexicon,
          tagger};
}

py::tuple feature_matrix(const FeatureExtractor& extractor, const Texts& texts, bool normalize,
                         int threads) {
  Ragged<2> matrix =
      without_gil([&] { return count_features(extractor, texts.rows, normalize, threads); });
  return py::make_tuple(to_array<float>(std::move(matrix.items[1]), matrix.size),
                        to_array<int32_t>(std::move(matrix.items[0]), matrix.size),
                        take_offsets(matrix, texts));
}

// A row of bucket, kind, start and end for each feature.
Array<int64_t> trace(const FeatureExtractor& extractor, const py::str& text) {
  const auto features = extractor.trace(view_of(text.ptr(), 0));
  Array<int64_t> rows({features.size(), size_t{4}});
  int64_t* out = rows.mutable_data();
  for (const auto [bucket, kind, start, end] : features)
    *out++ = bucket, *out++ = int64_t(kind), *out++ = start, *out++ = end;
  return rows;
}

LinearScorer make_linear(const FeatureExtractor& extractor, const Array<int16_t>& table,
                         float scale, std::vector<float> bias, const Head& head) {
  return {extractor, {std::span(table.data(), table.size()), scale, bias}, head};
}

// Calls body(words, place of the first) for each sentence of a flat column of words.
template <class Body>
void for_each_sentence(const Texts& words, const Array<int64_t>& offsets, int threads,
                       const Body& body) {
  const std::span bounds(offsets.data(), offsets.size());
  if (bounds.empty() || bounds.front() || size_t(bounds.back()) != words.rows.size() ||
      !std::ranges::is_sorted(bounds))
    throw std::invalid_argument("the offsets do not match the words");
  constexpr size_t kRun = 256;
  const py::gil_scoped_release released;
  parallel_for((bounds.size() + kRun - 2) / kRun, threads, [&](size_t run) {
    std::vector<std::string_view> sentence;
    std::deque<std::string> converted;
    Buffer<char> scratch;
    for (size_t index = run * kRun; index < std::min(run * kRun + kRun, bounds.size() - 1);
         ++index) {
      sentence.clear();
      for (const Text& word :
           std::span(words.rows).subspan(bounds[index], bounds[index + 1] - bounds[index])) {
        const std::string_view utf8 = word.utf8(scratch);
        sentence.push_back(word.encoding == Encoding::kUtf8 ? utf8 : converted.emplace_back(utf8));
      }
      body(sentence, bounds[index]);
    }
  });
}

Array<uint8_t> tag(const Tagger& tagger, const Texts& words, const Array<int64_t>& offsets,
                   int threads) {
  Array<uint8_t> tags(py::ssize_t(words.rows.size()));
  uint8_t* out = tags.mutable_data();
  for_each_sentence(words, offsets, threads, [&](Tagger::Words sentence, int64_t first) {
    tagger.tag(sentence, out + first);
  });
  return tags;
}

Array<uint32_t> tag_features(const Texts& words, const Array<int64_t>& offsets,
                             const Array<uint8_t>& tags) {
  if (size_t(tags.size()) != words.rows.size())
    throw std::invalid_argument("each word needs a tag");
  Array<uint32_t> features({words.rows.size(), Tagger::kFeatures});
  auto* out = reinterpret_cast<Tagger::Features*>(features.mutable_data());
  for_each_sentence(words, offsets, 1, [&](Tagger::Words sentence, int64_t first) {
    Tagger::features(sentence, tags.data() + first, out + first);
  });
  return features;
}

}  // namespace

void bind_features(py::module_& module) {
  py::class_<Tagger>(module, "Tagger")
      .def(py::init([](const Array<int8_t>& weights, size_t tags) {
        return Tagger(std::span(weights.data(), weights.size()), tags);
      }))
      .def_readonly_static("buckets", &Tagger::kBuckets)
      .def_static("features", tag_features)
      .def("tag", tag);
  py::class_<FeatureExtractor>(module, "FeatureExtractor")
      .def(py::init(&make_extractor), py::keep_alive<1, 9>(), py::keep_alive<1, 10>())
      .def("matrix", feature_matrix)
      .def("trace", trace);
  py::class_<LinearScorer, Scorer>(module, "LinearScorer")
      .def(py::init(&make_linear), py::keep_alive<1, 2>());
}

}  // namespace valent
