#pragma once

#include "lexicon/reader.hpp"
#include "scoring/scorer.hpp"
#include "text/ragged.hpp"

namespace valent {

// A reading's opinions, pooled as the rules say.
struct Tally {
  Tally(std::span<const Opinion> opinions, const Rules& rules);

  // What each opinion adds to `raw`.
  static std::vector<float> shares(std::span<const Opinion> opinions, const Rules& rules);

  float positive = 0, negative = 0;  // magnitudes, summed
  float strongest_positive = 0, strongest_negative = 0;
  float raw, score;
};

// Further ratings of each term, such as emotions.
struct Dimensions {
  size_t count = 0;
  std::vector<float> values;  // a row for each term
  bool alone = false;         // the lexicon has no polarity, and so no classes
};

// Its outputs are the shares of negative, neutral and positive; the mean or the two strengths,
// where the rules pool so; and the mean of each dimension.
class LexiconScorer : public Scorer {
 public:
  LexiconScorer(const std::vector<Term>& terms, Matching matching, const Rules& rules,
                Dimensions dimensions);

  size_t outputs() const override;
  Verdict score(const Text& text, float* out) const override;

  const Rules& rules() const { return rules_; }

  // Holds until this thread reads another text.
  const Reader& read(const Text& text) const;

  // For each opinion: twice its term's place, plus 1 if negated; and the bits of its value.
  Ragged<2> find_opinions(Column column, int threads) const;

 private:
  void average_dimensions(std::span<const Opinion> opinions, float* out) const;

  Lexicon lexicon_;
  Rules rules_;
  Dimensions dimensions_;
};

}  // namespace valent
