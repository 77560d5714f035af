// A text's hashed features. Saved linear models depend on every hash here.
#pragma once

#include "lexicon/scorer.hpp"
#include "tagger/tagger.hpp"

namespace valent {

struct FeatureOptions {
  uint32_t buckets;
  uint32_t shortest_words, longest_words;  // n-gram sizes; 0 and 0 for none
  uint32_t shortest_chars, longest_chars;  // within a token, with a space at each end
  bool marks_negation;                     // adds each word in a negation scope again, marked
  bool uses_lexicon;                       // adds the opinions' strengths and the overall score
  uint32_t graded_tags;  // a bit for each tag whose words are added as their tag and polarity
  bool distinct;         // a feature counts once in a text
};

enum class FeatureKind : uint8_t { kWords, kCharacters, kNegated, kOpinion, kOverall, kTag };

struct TracedFeature {
  uint32_t bucket;
  FeatureKind kind;
  uint32_t start, end;  // characters
};

class FeatureExtractor {
 public:
  // `lexicon` and `tagger` may be null where the options need none, and must outlive the extractor.
  FeatureExtractor(const FeatureOptions& options, const LexiconScorer* lexicon,
                   const Tagger* tagger);

  uint32_t buckets() const { return options_.buckets; }

  // A bucket for each occurrence of a feature. The caller may reorder them and use 16 places past
  // the end, until this thread extracts again.
  std::span<uint32_t> extract(const Text& text) const;

  // The same features, each with the place that it came from.
  std::vector<TracedFeature> trace(const Text& text) const;

 private:
  template <class Output>
  void add_all(const Text& text, Output& out) const;

  FeatureOptions options_;
  const LexiconScorer* lexicon_;
  const Tagger* tagger_;
};

}  // namespace valent
