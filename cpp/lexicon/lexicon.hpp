// What words and phrases mean: a valence, a role in the sentence, or both.
#pragma once

#include <string>
#include <vector>

#include "lexicon/stems.hpp"
#include "text/hash_table.hpp"
#include "text/words.hpp"

namespace valent {

enum class Role : uint8_t {
  kNone,
  kNegator,      // not, never
  kModifier,     // very, slightly
  kContrast,     // but
  kConcession,   // although
  kIrrealis,     // if, would
  kBoundary,     // because
  kAlternative,  // or
  kFiller,       // only helps to split a hashtag
  kShifter,      // lacks, fails to
  kLink,         // which, until: a negator's scope goes on, but flips no more opinions
  kWildcard,     // ends in a star, which stands for any ending
  kName,         // Joy: no opinion where it is written as a name
};

struct Meaning {
  float valence = 0;  // -4 to 4
  float negated = 0;  // the valence under negation, or NaN to leave it to the rules
  float factor = 1;   // of a modifier
  Role role = Role::kNone;
  bool rated = false;  // counts as an opinion
};

struct Term {
  std::string text;
  Meaning meaning;
};

// A term found in a text, or a token that ends a clause or a sentence.
struct Cue {
  uint32_t first, end;  // tokens
  uint32_t term;        // 0 for none, and else from 1 in the order given
};

struct Matching {
  bool literal = false;  // no stretched words, and no parts of hashtags or hyphenated words
  bool elision = false;
  Stems stems;
};

class Lexicon {
 public:
  // Terms go through the word tokenizer. Of two with the same tokens, the later one holds.
  Lexicon(const std::vector<Term>& terms, Matching matching);

  const Matching& matching() const { return matching_; }
  const Meaning& operator[](uint32_t term) const { return meanings_[term]; }

  // The longest matches from left to right, and the boundaries between them.
  std::span<const Cue> find_cues(const WordTokenizer& tokenizer, std::span<const Token> tokens,
                                 Buffer<Cue>& storage, Buffer<uint64_t>& keys) const;

 private:
  struct Entry {
    uint32_t term = 0;
    bool starts_phrase = false;
  };

  void add(uint32_t term, const WordTokenizer& tokenizer, std::span<const Token> tokens);
  uint64_t stem_key(const WordTokenizer& tokenizer, const Token& token) const;
  uint64_t loose_key(const WordTokenizer& tokenizer, const Token& token) const;
  template <class KeyAt>
  std::span<const Cue> match(const WordTokenizer& tokenizer, std::span<const Token> tokens,
                             Buffer<Cue>& storage, const KeyAt& key_at) const;
  uint32_t find_stretched(std::string_view form) const;
  Cue* split_hashtag(std::string_view form, uint32_t token, Cue* cues) const;

  Matching matching_;
  std::vector<Meaning> meanings_;
  HashTable<Entry> entries_;           // a phrase is keyed by its words' keys, mixed in order
  HashTable<uint32_t> skeletons_;      // "helo" leads to "hello"
  HashTable<uint32_t> hashtag_words_;  // phrases too, without their spaces
  HashTable<bool> function_words_;     // these are not stemmed
  uint64_t wildcard_sizes_ = 0;        // a bit for each size of prefix
  bool rewrites_keys_ = false;
};

}  // namespace valent
