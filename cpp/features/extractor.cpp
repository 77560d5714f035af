#include "features/extractor.hpp"

#include <cmath>
#include <stdexcept>

#include "text/hash.hpp"
#include "text/utf8.hpp"

namespace valent {
namespace {

constexpr uint32_t kLongestNgram = 8;
constexpr size_t kSpelledBytes = 64;  // of a token, for character n-grams

struct Scratch {
  WordTokenizer tokenizer;
  Buffer<uint32_t> buckets;
};

class Output {
 public:
  Output(Buffer<uint32_t>& buffer, uint32_t buckets) : buffer_(buffer), buckets_(buckets) {}

  void make_room(size_t more) { items_ = buffer_.reserve(size_ + more + 16, size_); }
  void add(uint64_t hash) { items_[size_++] = uint32_t((hash >> 32) * buckets_ >> 32); }
  std::span<uint32_t> items() const { return {items_, size_}; }

 private:
  Buffer<uint32_t>& buffer_;
  const uint64_t buckets_;
  uint32_t* items_ = nullptr;
  size_t size_ = 0;
};

void add_word_ngrams(std::span<const Token> tokens, const FeatureOptions& options, Output& out) {
  out.make_room(tokens.size() * options.longest_words);
  for (size_t size = std::max(options.shortest_words, 1u); size <= options.longest_words; ++size) {
    for (size_t first = 0; first + size <= tokens.size(); ++first) {
      uint64_t hash = tokens[first].hash;
      for (size_t next = 1; next < size; ++next) hash = mix(hash, tokens[first + next].hash);
      out.add(hash);
    }
  }
}

void add_char_ngrams(std::string_view form, const FeatureOptions& options, Output& out) {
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
      out.add(mix(hash_literal("<chars>"),
                  hash_padded(spelled + starts[first], starts[first + length] - starts[first])));
    }
  }
}

void add_negated_words(const Reader& reader, Output& out) {
  out.make_room(reader.tokens().size());
  for (const auto [first, end] : reader.negation_scopes()) {
    for (const Token& token : reader.tokens().subspan(first, end - first))
      out.add(mix(hash_literal("<not>"), token.hash));
  }
}

void add_opinions(std::span<const Opinion> opinions, Output& out) {
  const auto add = [&](uint64_t name, float value, float steps) {
    out.add(mix(name, uint64_t(int64_t(value * steps + std::copysign(0.5f, value)))));
  };
  out.make_room(opinions.size() + 2);
  for (const Opinion& opinion : opinions)
    add(opinion.negated ? hash_literal("<!word>") : hash_literal("<word>"), opinion.value, 1.5f);
  add(hash_literal("<score>"), Tally(opinions).score(), 8);
  if (!opinions.empty()) add(hash_literal("<last>"), opinions.back().value, 1);
}

}  // namespace

FeatureExtractor::FeatureExtractor(const FeatureOptions& options, const LexiconScorer* lexicon)
    : options_(options),
      lexicon_(options.marks_negation || options.uses_lexicon ? lexicon : nullptr) {
  const auto valid = [](uint32_t shortest, uint32_t longest) {
    return shortest <= longest && longest <= kLongestNgram && (shortest || !longest);
  };
  if (!valid(options.shortest_words, options.longest_words) ||
      !valid(options.shortest_chars, options.longest_chars)) {
    throw std::invalid_argument("an n-gram range is (shortest, longest), from 1 to 8");
  }
  if (options.buckets < 1 || options.buckets > 1 << 24)
    throw std::invalid_argument("the number of features is from 1 to 2**24");
  if (!lexicon && (options.marks_negation || options.uses_lexicon))
    throw std::invalid_argument("these features need a lexicon");
}

std::span<uint32_t> FeatureExtractor::extract(const Text& text) const {
  Scratch& scratch = per_thread<Scratch>();
  scratch.buckets.trim();
  const Reader* reader = lexicon_ ? &lexicon_->read(text) : nullptr;
  const auto tokens = reader ? reader->tokens() : scratch.tokenizer.tokenize(text);
  Output out(scratch.buckets, options_.buckets);
  add_word_ngrams(tokens, options_, out);
  if (options_.longest_chars) {
    const WordTokenizer& tokenizer = reader ? reader->tokenizer() : scratch.tokenizer;
    for (const Token& token : tokens) {
      if (token.is_word()) add_char_ngrams(tokenizer.form(token), options_, out);
    }
  }
  if (options_.marks_negation) add_negated_words(*reader, out);
  if (options_.uses_lexicon && !tokens.empty()) add_opinions(reader->opinions(), out);
  return out.items();
}

}  // namespace valent
