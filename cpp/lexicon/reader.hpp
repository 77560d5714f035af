// The scope engine: turns a text's cues into opinions, each weighed in its context.
#pragma once

#include "lexicon/lexicon.hpp"

namespace valent {

// docs/lexicon.md says what each does. The bundled values are in the model's manifest.
struct Rules {
  float negation_shift, negation_reach;
  float negative_weight;
  float capitals, elongation, exclamation, question;
  float before_contrast, after_contrast, concession, irrealis;
  float neutral_band;
};

struct Opinion {
  uint32_t first, end;  // tokens
  float value;
  bool negated;
};

struct TokenRange {
  uint32_t first, end;
};

// Holds one text's reading until the next, and reuses its memory. One for each thread.
class Reader {
 public:
  void read(const Text& text, const Lexicon& lexicon, const Rules& rules);

  const WordTokenizer& tokenizer() const { return tokenizer_; }
  std::span<const Token> tokens() const { return tokens_; }
  std::span<const Opinion> opinions() const { return opinions_; }
  std::span<const TokenRange> negation_scopes() const { return scopes_; }

 private:
  // What the words so far do to the next opinion in their clause.
  struct Clause {
    bool in_scope = false;  // of a negator
    bool negates = false;   // false again once the negator has met its opinion, until an "or"
    uint32_t negator_end = 0;
    float weight = 1, modifier = 1;
  };

  void end_scope(Clause& clause, uint32_t at);
  void add_opinion(const Cue& cue, Clause& clause, float weight, const Rules& rules);
  void scale_from(size_t first_opinion, float factor);
  bool modifies_next(size_t cue) const;
  bool shouted() const;

  WordTokenizer tokenizer_;
  std::span<const Token> tokens_;
  Buffer<Cue> cue_storage_;
  std::span<const Cue> cues_;
  std::vector<Opinion> opinions_;
  std::vector<TokenRange> scopes_;
};

}  // namespace valent
