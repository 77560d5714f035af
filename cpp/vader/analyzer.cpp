#include "vader/analyzer.hpp"

#include <cmath>
#include <set>

namespace valent::vader {
namespace {

constexpr double kNegated = -0.74, kShouted = 0.733;

struct Rating {
  uint32_t word;
  double value;
};

struct Scratch {
  Words words;
  std::vector<Rating> ratings;
};

uint64_t phrase_key(std::string_view phrase) {
  uint64_t key = key_of(phrase.substr(0, phrase.find(' ')));
  while (phrase.find(' ') != phrase.npos) {
    phrase.remove_prefix(phrase.find(' ') + 1);
    key = mix(key, key_of(phrase.substr(0, phrase.find(' '))));
  }
  return key;
}

// Python rounds the exact value. The product can only mislead where it lands on a half.
double round_to(double value, double scale) {
  constexpr double kDropsFraction = 0x1.8p52;
  const double scaled = value * scale;
  double whole = scaled + kDropsFraction - kDropsFraction;
  if (std::abs(scaled - whole) == 0.5) {
    if (const double lost = std::fma(value, scale, -scaled))
      whole = scaled + std::copysign(0.5, lost);
  }
  return std::copysign(whole, value) / scale;
}

double sum(std::span<const Rating> ratings, bool compensated) {
  double total = 0, lost = 0;
  for (const auto [word, value] : ratings) {
    const double next = total + value;
    lost += std::abs(total) >= std::abs(value) ? (total - next) + value : (value - next) + total;
    total = next;
  }
  return compensated ? total + lost : total;
}

double emphasis_of(std::string_view text) {
  uint32_t exclamations = 0, questions = 0;
  for (const char byte : text) exclamations += byte == '!', questions += byte == '?';
  return std::min(exclamations, 4u) * 0.292 + (questions > 3   ? 0.96
                                               : questions > 1 ? questions * 0.18
                                                               : 0);
}

// VADER looks each rating up by its value, and so weighs the first equal one in its place.
void weigh_around(uint32_t but, std::span<Rating> ratings) {
  constexpr size_t kFew = 48;
  std::set<std::pair<double, size_t>> seen;
  for (size_t index = 0; index < ratings.size(); ++index) {
    const double value = ratings[index].value;
    size_t first = 0;
    if (ratings.size() <= kFew) {
      while (first < index && ratings[first].value != value) ++first;
    } else {
      seen.emplace(value, index);
      first = seen.extract(seen.lower_bound({value, 0})).value().second;
    }
    if (ratings[first].word != but) ratings[first].value *= ratings[first].word < but ? 0.5 : 1.5;
    if (ratings.size() > kFew) seen.emplace(ratings[first].value, first);
  }
}

}  // namespace

// The value of a word in its context.
class Analyzer::Reading {
 public:
  Reading(const Analyzer& analyzer, const Words& splitter, std::span<const Word> words)
      : analyzer_(analyzer), splitter_(splitter), words_(words) {}

  double rate(uint32_t index, double valence) {
    at_ = index;
    if (is(0, literal_key("kind")) && is(1, literal_key("of"))) return 0;
    constexpr uint64_t kNo = literal_key("no");
    double value = is(0, kNo) && entry(1).rated ? 0 : valence;
    if (is(-1, kNo) || is(-2, kNo) ||
        (is(-3, kNo) && (is(-1, literal_key("or")) || is(-1, literal_key("nor")))))
      value = valence * kNegated;
    if (is_shouted(0)) value += value > 0 ? kShouted : -kShouted;
    for (int back = 1; back <= std::min<int64_t>(3, index); ++back) {
      const Entry& before = entry(-back);
      if (before.rated) continue;
      if (before.boosts) {
        double boost = value < 0 ? -before.boost : before.boost;
        if (is_shouted(-back)) boost += value > 0 ? kShouted : -kShouted;
        value += boost * (back == 1 ? 1 : back == 2 ? 0.95 : 0.9);
      }
      value *= negation_factor(back, before);
      if (back == 3) value = with_phrases(value);
    }
    const bool is_least = is(-1, literal_key("least")) && !entry(-1).rated &&
                          !is(-2, literal_key("at")) && !is(-2, literal_key("very"));
    return is_least ? value * kNegated : value;
  }

 private:
  bool exists(int step) const { return size_t(at_ + step) < words_.size(); }
  bool is(int step, uint64_t key) const { return exists(step) && words_[at_ + step].key == key; }

  const Entry& entry(int step) const {
    static constexpr Entry kAbsent;
    const Entry* found = exists(step) ? analyzer_.words_.find(words_[at_ + step].key) : nullptr;
    return found ? *found : kAbsent;
  }

  bool is_shouted(int step) {
    const auto is_upper = [&](const Word& word) { return splitter_.is_upper(word); };
    if (!is_upper(words_[at_ + step])) return false;
    if (all_upper_ < 0) all_upper_ = std::ranges::all_of(words_, is_upper);
    return !all_upper_;
  }

  double negation_factor(int back, const Entry& before) const {
    const auto is_so = [&](int step) {
      return is(step, literal_key("so")) || is(step, literal_key("this"));
    };
    const auto is_doubt = [&](int step) { return is(step, literal_key("doubt")); };
    if (back > 1) {
      // Three words back, "so" stresses with or without "never".
      if ((is(-back, literal_key("never")) && is_so(1 - back)) || (back == 3 && is_so(-1)))
        return 1.25;
      if (is(-back, literal_key("without")) && (is_doubt(-1) || is_doubt(1 - back))) return 1;
    }
    return before.negates || splitter_.has_contraction(words_[at_ - back]) ? kNegated : 1;
  }

  const Phrase& phrase(int first, int last) const {
    static constexpr Phrase kAbsent;
    if (!exists(last)) return kAbsent;
    uint64_t key = words_[at_ + first].key;
    while (first < last) key = mix(key, words_[at_ + ++first].key);
    const Phrase* found = analyzer_.phrases_.find(key);
    return found ? *found : kAbsent;
  }

  double with_phrases(double value) const {
    const Phrase* before[] = {&phrase(-3, -1), &phrase(-3, -2), &phrase(-2, -1)};
    // Of several idioms, the last here holds.
    for (const Phrase* each : {before[1], before[0], before[2], &phrase(-2, 0), &phrase(-1, 0),
                               &phrase(0, 1), &phrase(0, 2)})
      value = each->is_idiom ? each->idiom : value;
    for (const Phrase* each : before) value += each->boost;
    return value;
  }

  const Analyzer& analyzer_;
  const Words& splitter_;
  const std::span<const Word> words_;
  int64_t at_ = 0;
  int all_upper_ = -1;
};

Analyzer::Analyzer(const Tables& tables, const Host& host)
    : words_(tables.valences.size() + tables.boosters.size() + tables.negators.size() + 1),
      phrases_(tables.idioms.size() + tables.boosters.size()),
      emoji_(tables.emoji),
      host_(host) {
  for (const auto& [word, valence] : tables.valences) {
    Entry& entry = words_[key_of(word)];
    entry.valence = valence, entry.rated = true;
  }
  for (const auto& [word, boost] : tables.boosters) {
    Entry& entry = words_[key_of(word)];
    entry.boost = boost, entry.boosts = true;
    if (word.find(' ') != word.npos) phrases_[phrase_key(word)].boost = boost;
  }
  for (const std::string& word : tables.negators) words_[key_of(word)].negates = true;
  for (const auto& [text, valence] : tables.idioms) {
    Phrase& phrase = phrases_[phrase_key(text)];
    phrase.idiom = valence, phrase.is_idiom = true;
  }
  if (std::ranges::any_of(tables.emoji, [](const auto& it) { return it.first < 0x80; })) emoji_[0];
}

Numbers Analyzer::analyze(const Text& text) const {
  auto& [splitter, ratings] = per_thread<Scratch>();
  const auto words = splitter.split(text, emoji_, host_.unicode);
  if (words.empty()) return {};
  if (ratings.capacity() > 1 << 20) ratings = std::vector<Rating>();
  ratings.clear();
  Reading reading(*this, splitter, words);
  for (uint32_t index = 0; index < words.size(); ++index) {
    const Entry* entry = words_.find(words[index].key);
    if (!entry || !entry->rated || entry->boosts) continue;
    if (const double value = reading.rate(index, entry->valence)) ratings.push_back({index, value});
  }
  if (ratings.empty()) return {0, 1, 0, 0};
  const auto but = std::ranges::find(words, literal_key("but"), &Word::key);
  if (but != words.end()) weigh_around(uint32_t(but - words.begin()), ratings);

  const double emphasis = emphasis_of(splitter.text());
  double total = sum(ratings, host_.compensates_sums), positive = 0, negative = 0;
  if (total != 0) total += std::copysign(emphasis, total);
  for (const auto [word, value] : ratings) (value > 0 ? positive : negative) += std::abs(value) + 1;
  if (positive != negative) (positive > negative ? positive : negative) += emphasis;
  const auto neutral = double(words.size() - ratings.size());
  const double all = positive + negative + neutral;
  return {round_to(negative / all, 1e3), round_to(neutral / all, 1e3),
          round_to(positive / all, 1e3),
          round_to(std::clamp(total / std::sqrt(total * total + 15), -1.0, 1.0), 1e4)};
}

Verdict Analyzer::score(const Text& text, float* shares) const {
  const auto [negative, neutral, positive, compound] = analyze(text);
  shares[0] = float(negative), shares[1] = float(neutral), shares[2] = float(positive);
  return {1 + (compound >= 0.05) - (compound <= -0.05), float(compound)};
}

}  // namespace valent::vader
