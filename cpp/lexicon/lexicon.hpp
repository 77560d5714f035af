// What words and phrases mean: a valence, a role in the sentence, or both.
#pragma once

#include <string>
#include <vector>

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
  kBoundary,     // and, because
  kAlternative,  // or
  kFiller,       // only helps to split a hashtag
};

struct Meaning {
  float valence = 0;  // -4 to 4
  float factor = 1;   // of a modifier
  Role role = Role::kNone;
};

struct Term {
  std::string text;
  Meaning meaning;
};

// A term found in a text, or a token that ends a clause or a sentence.
struct Cue {
  uint32_t first, end;  // tokens
  Meaning meaning;
};

class Lexicon {
 public:
  // Terms go through the word tokenizer. Of two with the same tokens, the later one holds.
  explicit Lexicon(const std::vector<Term>& terms);

  // The longest matches from left to right, and the boundaries between them.
  std::span<const Cue> find_cues(const WordTokenizer& tokenizer, std::span<const Token> tokens,
                                 Buffer<Cue>& storage) const;

 private:
  struct Entry {
    Meaning meaning;
    bool is_term = false;
    bool starts_phrase = false;
  };

  const Entry* find_stretched(std::string_view form) const;
  Cue* split_hashtag(std::string_view form, uint32_t token, Cue* cues) const;

  HashTable<Entry> entries_;          // a phrase is keyed by its words' hashes, mixed in order
  HashTable<uint64_t> skeletons_;     // "helo" leads to "hello"
  HashTable<Meaning> hashtag_words_;  // phrases too, without their spaces
};

}  // namespace valent
