#pragma once

#include "lexicon/reader.hpp"
#include "scoring/scorer.hpp"

namespace valent {

// A reading's opinions, added up.
struct Tally {
  explicit Tally(std::span<const Opinion> opinions);

  // In (-1, 1). It follows the mean opinion, at most doubled by their number, so that length alone
  // cannot push it to an extreme.
  float score() const;

  float positive = 0, negative = 0;  // magnitudes
  size_t count;
};

// Its classes are negative, neutral and positive.
class LexiconScorer : public Scorer {
 public:
  LexiconScorer(const std::vector<Term>& terms, const Rules& rules)
      : lexicon_(terms), rules_(rules) {}

  size_t classes() const override { return 3; }
  Verdict score(const Text& text, float* shares) const override;

  // Holds until this thread reads another text.
  const Reader& read(const Text& text) const;

 private:
  Lexicon lexicon_;
  Rules rules_;
};

}  // namespace valent
