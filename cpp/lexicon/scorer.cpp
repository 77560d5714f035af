#include "lexicon/scorer.hpp"

#include <cmath>
#include <stdexcept>

namespace valent {
namespace {

constexpr float kStrongest = 4;

float capped(float value, const Rules& rules) {
  return rules.softness > 0 ? value : std::clamp(value, -kStrongest, kStrongest);
}

// Damped pooling follows the mean opinion, at most doubled by their number, so that length alone
// cannot push it to an extreme.
float weight_of_each(size_t count, const Rules& rules) {
  return rules.pooling == Pooling::kDamped ? 2 / float(count + 1)
                                           : 1 / float(std::max<size_t>(count, 1));
}

}  // namespace

Tally::Tally(std::span<const Opinion> opinions, const Rules& rules) {
  double total = 0, magnitude = 0;
  for (const Opinion& opinion : opinions) {
    const float value = capped(opinion.value, rules);
    total += value, magnitude += std::abs(value);
    strongest_positive = std::max(strongest_positive, value);
    strongest_negative = std::min(strongest_negative, value);
  }
  positive = float((magnitude + total) / 2);
  negative = float((magnitude - total) / 2);
  if (rules.pooling == Pooling::kStrongest) {
    strongest_positive = std::round(strongest_positive),
    strongest_negative = std::round(strongest_negative);
    raw = strongest_positive + strongest_negative;
  } else {
    raw = float(total) * weight_of_each(opinions.size(), rules);
  }
  score = raw / (rules.softness > 0 ? std::sqrt(raw * raw + rules.softness) : kStrongest);
  score = std::clamp(score, -1.0f, 1.0f);
}

std::vector<float> Tally::shares(std::span<const Opinion> opinions, const Rules& rules) {
  std::vector<float> values;
  for (const Opinion& opinion : opinions) values.push_back(capped(opinion.value, rules));
  if (rules.pooling != Pooling::kStrongest) {
    for (float& value : values) value *= weight_of_each(opinions.size(), rules);
    return values;
  }
  std::vector<float> shares(values.size());
  if (values.empty()) return shares;
  const auto [least, most] = std::ranges::minmax_element(values);
  shares[least - values.begin()] += std::round(std::min(*least, 0.0f));
  shares[most - values.begin()] += std::round(std::max(*most, 0.0f));
  return shares;
}

LexiconScorer::LexiconScorer(const std::vector<Term>& terms, Matching matching, const Rules& rules,
                             Dimensions dimensions)
    : lexicon_(terms, std::move(matching)), rules_(rules), dimensions_(std::move(dimensions)) {
  if (dimensions_.values.size() != terms.size() * dimensions_.count || !outputs())
    throw std::invalid_argument("each term needs a value for each dimension");
}

size_t LexiconScorer::outputs() const {
  const size_t pooled =
      rules_.pooling == Pooling::kStrongest ? 2 : rules_.pooling == Pooling::kMean;
  return dimensions_.count + (dimensions_.alone ? 0 : 3 + pooled);
}

const Reader& LexiconScorer::read(const Text& text) const {
  Reader& reader = per_thread<Reader>();
  reader.read(text, lexicon_, rules_);
  return reader;
}

Verdict LexiconScorer::score(const Text& text, float* out) const {
  const Reader& reader = read(text);
  if (dimensions_.count) average_dimensions(reader.opinions(), out + outputs() - dimensions_.count);
  if (dimensions_.alone) return {-1, std::clamp(out[0], -1.0f, 1.0f)};

  const Tally tally(reader.opinions(), rules_);
  // Every token without an opinion weighs 1.
  const size_t tokens = reader.tokens().size(), opinions = reader.opinions().size();
  const float neutral =
      tally.positive + tally.negative > 0 ? float(tokens - std::min(tokens, opinions)) : 1;
  const float total = tally.negative + neutral + tally.positive;
  out[0] = tally.negative / total;
  out[1] = neutral / total;
  out[2] = tally.positive / total;
  if (rules_.pooling == Pooling::kMean) out[3] = tally.raw * rules_.unit;
  if (rules_.pooling == Pooling::kStrongest)
    out[3] = tally.strongest_positive + 1, out[4] = tally.strongest_negative - 1;
  return {1 + (tally.score > rules_.neutral_above) - (tally.score < rules_.neutral_below),
          tally.score};
}

// "Not afraid" is no fear, but "not good" is as subjective as "good".
void LexiconScorer::average_dimensions(std::span<const Opinion> opinions, float* out) const {
  for (size_t dimension = 0; dimension < dimensions_.count; ++dimension) {
    double total = 0, count = 0;
    for (const Opinion& opinion : opinions) {
      if (dimensions_.alone && opinion.negated()) continue;
      const float value = dimensions_.values[(opinion.term - 1) * dimensions_.count + dimension];
      total += std::clamp(value * opinion.degree, -1.0f, 1.0f), ++count;
    }
    out[dimension] = float(total / std::max(count, 1.0));
  }
}

Ragged<2> LexiconScorer::find_opinions(Column column, int threads) const {
  return build_ragged<2>(column, threads, [&] {
    return [&](const Text& text, Ragged<2>& out) {
      const auto opinions = read(text).opinions();
      out.make_room(opinions.size());
      for (const Opinion& opinion : opinions) {
        out.items[0][out.size] = 2 * (opinion.term - 1) + opinion.negated();
        out.items[1][out.size++] = std::bit_cast<uint32_t>(opinion.value);
      }
    };
  });
}

}  // namespace valent
