#include "features/extractor.hpp"

#include <cmath>
#include <stdexcept>
#include <unordered_set>

#include "text/hash.hpp"
#include "text/spans.hpp"

namespace valent {
namespace {

constexpr uint32_t kLongestNgram = 8;
constexpr size_t kSpelledBytes = 64;  // of a token, for character n-grams

struct Scratch {
  WordTokenizer tokenizer;
  Buffer<uint32_t> buckets;
  std::vector<uint64_t> seen;  // a bit for each bucket; all clear between texts
  Buffer<std::string_view> words;
  Buffer<uint8_t> tags;
};

uint32_t bucket_of(uint64_t hash, uint64_t buckets) {
  return uint32_t((hash >> 32) * buckets >> 32);
}

class Buckets {
 public:
  Buckets(Buffer<uint32_t>& buffer, uint32_t buckets) : buffer_(buffer), buckets_(buckets) {}

  void start(const WordTokenizer&, std::span<const Token>) {}
  void make_room(size_t more) { items_ = buffer_.reserve(size_ + more + 16, size_); }
  void add(uint64_t hash, FeatureKind, size_t, size_t) {
    items_[size_++] = bucket_of(hash, buckets_);
  }
  std::span<uint32_t> items() const { return {items_, size_}; }

 private:
  Buffer<uint32_t>& buffer_;
  const uint64_t buckets_;
  uint32_t* items_ = nullptr;
  size_t size_ = 0;
};

struct Trace {
  void start(const WordTokenizer& tokenizer, std::span<const Token> tokens) {
    CharacterCounter characters(tokenizer.raw());
    for (const Token& token : tokens)
      places.push_back({characters.at(token.begin), characters.at(token.end)});
  }
  void make_room(size_t) {}
  void add(uint64_t hash, FeatureKind kind, size_t first, size_t end) {
    features.push_back(
        {bucket_of(hash, buckets), kind, places[first].first, places[end - 1].second});
  }

  uint32_t buckets;
  std::vector<std::pair<uint32_t, uint32_t>> places = {};
  std::vector<TracedFeature> features = {};
};

void add_word_ngrams(std::span<const Token> tokens, const FeatureOptions& options, auto& out) {
  out.make_room(tokens.size() * options.longest_words);
  for (size_t size = std::max(options.shortest_words, 1u); size <= options.longest_words; ++size) {
    for (size_t first = 0; first + size <= tokens.size(); ++first) {
      uint64_t hash = tokens[first].hash;
      for (size_t next = 1; next < size; ++next) hash = mix(hash, tokens[first + next].hash);
      out.add(hash, FeatureKind::kWords, first, first + size);
    }
  }
}

void add_char_ngrams(std::string_view form, size_t token, const FeatureOptions& options,
                     auto& out) {
  char spelled[kSpelledBytes + 2 + kHashPadding] = {' '};
  const size_t size = form.copy(spelled + 1, kSpelledBytes) + 2;
  spelled[size - 1] = ' ';
  uint8_t starts[kSpelledBytes + 3];
  size_t characters = 0;
  for (size_t at = 0; at <= size; ++at) {
    starts[characters] = uint8_t(at);
    characters += at < size && starts_character(spelled[at]);
  }
  out.make_room(characters * options.longest_chars);
  for (size_t length = options.shortest_chars; length <= options.longest_chars; ++length) {
    for (size_t first = 0; first + length <= characters; ++first) {
      const uint64_t hash =
          hash_padded(spelled + starts[first], starts[first + length] - starts[first]);
      out.add(mix(hash_literal("<chars>"), hash), FeatureKind::kCharacters, token, token + 1);
    }
  }
}

void add_negated_words(const Reader& reader, auto& out) {
  out.make_room(reader.tokens().size());
  for (const auto [first, end] : reader.negation_scopes()) {
    for (size_t token = first; token < end; ++token)
      out.add(mix(hash_literal("<not>"), reader.tokens()[token].hash), FeatureKind::kNegated, token,
              token + 1);
  }
}

void add_opinions(const Reader& reader, const Rules& rules, auto& out) {
  const auto step = [](uint64_t name, float value, float steps) {
    return mix(name, uint64_t(int64_t(std::clamp(value * steps, -1e6f, 1e6f) +
                                      std::copysign(0.5f, value))));
  };
  const auto opinions = reader.opinions();
  out.make_room(opinions.size() + 2);
  for (const Opinion& opinion : opinions) {
    const uint64_t name = opinion.negated() ? hash_literal("<!word>") : hash_literal("<word>");
    out.add(step(name, opinion.value, 1.5f), FeatureKind::kOpinion, opinion.first, opinion.end);
  }
  out.add(step(hash_literal("<score>"), Tally(opinions, rules).score, 8), FeatureKind::kOverall, 0,
          reader.tokens().size());
  if (opinions.empty()) return;
  const Opinion& last = opinions.back();
  out.add(step(hash_literal("<last>"), last.value, 1), FeatureKind::kOpinion, last.first, last.end);
}

void add_graded_words(const Reader& reader, const Tagger& tagger, uint32_t graded_tags, auto& out) {
  const auto tokens = reader.tokens();
  Scratch& scratch = per_thread<Scratch>();
  scratch.words.trim(), scratch.tags.trim();
  std::string_view* words = scratch.words.reserve(tokens.size());
  for (size_t index = 0; index < tokens.size(); ++index)
    words[index] = {reader.tokenizer().raw() + tokens[index].begin,
                    tokens[index].end - tokens[index].begin};
  uint8_t* tags = scratch.tags.reserve(tokens.size());
  tagger.tag({words, tokens.size()}, tags);
  out.make_room(tokens.size());
  auto opinion = reader.opinions().begin();
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (!(graded_tags >> tags[index] & 1)) continue;
    while (opinion != reader.opinions().end() && opinion->end <= index) ++opinion;
    const float value =
        opinion != reader.opinions().end() && opinion->first <= index ? opinion->value : 0;
    out.add(mix(hash_literal("<tag>"), 3 * tags[index] + (value >= 0) + (value > 0)),
            FeatureKind::kTag, index, index + 1);
  }
}

std::span<uint32_t> first_occurrences(std::span<uint32_t> buckets, std::vector<uint64_t>& seen) {
  size_t kept = 0;
  for (const uint32_t bucket : buckets) {
    buckets[kept] = bucket;
    kept += !(seen[bucket / 64] >> bucket % 64 & 1);
    seen[bucket / 64] |= uint64_t{1} << bucket % 64;
  }
  for (const uint32_t bucket : buckets.first(kept)) seen[bucket / 64] = 0;
  return buckets.first(kept);
}

}  // namespace

FeatureExtractor::FeatureExtractor(const FeatureOptions& options, const LexiconScorer* lexicon,
                                   const Tagger* tagger)
    : options_(options), lexicon_(lexicon), tagger_(tagger) {
  const auto valid = [](uint32_t shortest, uint32_t longest) {
    return shortest <= longest && longest <= kLongestNgram && (shortest || !longest);
  };
  if (!valid(options.shortest_words, options.longest_words) ||
      !valid(options.shortest_chars, options.longest_chars)) {
    throw std::invalid_argument("an n-gram range is (shortest, longest), from 1 to 8");
  }
  if (options.buckets < 1 || options.buckets > 1 << 24)
    throw std::invalid_argument("the number of features is from 1 to 2**24");
  if (!lexicon && (options.marks_negation || options.uses_lexicon || options.graded_tags))
    throw std::invalid_argument("these features need a lexicon");
  if (!tagger && options.graded_tags) throw std::invalid_argument("these features need a tagger");
}

template <class Output>
void FeatureExtractor::add_all(const Text& text, Output& out) const {
  const Reader* reader = lexicon_ ? &lexicon_->read(text) : nullptr;
  WordTokenizer* own = reader ? nullptr : &per_thread<Scratch>().tokenizer;
  const auto tokens = reader ? reader->tokens() : own->tokenize(text);
  const WordTokenizer& tokenizer = reader ? reader->tokenizer() : *own;
  out.start(tokenizer, tokens);
  add_word_ngrams(tokens, options_, out);
  if (tokens.empty()) return;
  for (size_t token = 0; options_.longest_chars && token < tokens.size(); ++token) {
    if (tokens[token].is_word())
      add_char_ngrams(tokenizer.form(tokens[token]), token, options_, out);
  }
  if (options_.marks_negation) add_negated_words(*reader, out);
  if (options_.uses_lexicon) add_opinions(*reader, lexicon_->rules(), out);
  if (options_.graded_tags) add_graded_words(*reader, *tagger_, options_.graded_tags, out);
}

std::span<uint32_t> FeatureExtractor::extract(const Text& text) const {
  Scratch& scratch = per_thread<Scratch>();
  scratch.buckets.trim();
  Buckets out(scratch.buckets, options_.buckets);
  add_all(text, out);
  if (!options_.distinct) return out.items();
  if (scratch.seen.size() <= options_.buckets / 64) scratch.seen.resize(options_.buckets / 64 + 1);
  return first_occurrences(out.items(), scratch.seen);
}

std::vector<TracedFeature> FeatureExtractor::trace(const Text& text) const {
  Trace out{options_.buckets};
  add_all(text, out);
  if (!options_.distinct) return out.features;
  std::vector<TracedFeature> firsts;
  std::unordered_set<uint32_t> seen;
  for (const TracedFeature& feature : out.features) {
    if (seen.insert(feature.bucket).second) firsts.push_back(feature);
  }
  return firsts;
}

}  // namespace valent
