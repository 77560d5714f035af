#include "lexicon/scorer.hpp"

#include <cmath>

namespace valent {

Tally::Tally(std::span<const Opinion> opinions) : count(opinions.size()) {
  double total = 0, magnitude = 0;
  for (const Opinion& opinion : opinions)
    total += opinion.value, magnitude += std::abs(opinion.value);
  positive = float((magnitude + total) / 2);
  negative = float((magnitude - total) / 2);
}

float Tally::score() const {
  constexpr float kSoftness = 15;  // puts a lone "good" near 0.45
  const float raw = 2 * (positive - negative) / float(count + 1);
  return raw / std::sqrt(raw * raw + kSoftness);
}

const Reader& LexiconScorer::read(const Text& text) const {
  Reader& reader = per_thread<Reader>();
  reader.read(text, lexicon_, rules_);
  return reader;
}

Verdict LexiconScorer::score(const Text& text, float* shares) const {
  const Reader& reader = read(text);
  const Tally tally(reader.opinions());
  // Every token without an opinion weighs 1.
  const size_t tokens = reader.tokens().size();
  const float neutral =
      tally.positive + tally.negative > 0 ? float(tokens - std::min(tokens, tally.count)) : 1;
  const float total = tally.negative + neutral + tally.positive, score = tally.score();
  shares[0] = tally.negative / total;
  shares[1] = neutral / total;
  shares[2] = tally.positive / total;
  return {1 + (score > rules_.neutral_band) - (score < -rules_.neutral_band), score};
}

}  // namespace valent
