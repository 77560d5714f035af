// The scope engine: turns a text's cues into opinions, each weighed in its context.
#pragma once

#include "lexicon/lexicon.hpp"
#include "lexicon/rules.hpp"

namespace valent {

// What has changed an opinion's value, besides a negator and modifiers.
enum Effect : uint16_t {
  kShouted = 1 << 0,
  kStretched = 1 << 1,
  kExclaimed = 1 << 2,
  kAsked = 1 << 3,
  kBeforeContrast = 1 << 4,
  kAfterContrast = 1 << 5,
  kConceded = 1 << 6,
  kUnreal = 1 << 7,
  kRepeated = 1 << 8,
  kNamed = 1 << 9,
};

struct TokenRange {
  uint32_t first = 0, end = 0;
  bool empty() const { return first == end; }
};

struct Opinion {
  uint32_t first, end;  // tokens
  uint32_t term;
  float value;
  float degree;  // the modifiers' factor
  TokenRange negator, modifiers;
  uint16_t effects;

  bool negated() const { return !negator.empty(); }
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
    uint32_t start = 0;     // token
    bool in_scope = false;  // of a negator
    bool negates = false;   // false again once the negator has met its opinion, until an "or"
    uint16_t effects = 0;
    float weight = 1, degree = 1;
    TokenRange negator = {}, modifiers = {};
  };

  // True where the cue is an opinion too.
  bool play_role(size_t cue, Role role);
  bool looks_like_a_name(const Cue& cue) const;
  void end_clause(uint32_t at);
  void end_sentence(const Token& stop);
  void end_scope(uint32_t at);
  void add_opinion(const Cue& cue);
  float negate(const Opinion& opinion) const;
  void stress(Opinion& opinion, float factor, Effect effect) const;
  void stress_from(size_t first_opinion, float factor, Effect effect);
  void stress_capitals();
  void damp_repeats();
  bool leads_to_opinion(size_t cue, uint32_t reach) const;
  bool only_short_words(uint32_t first, uint32_t end, uint32_t longest) const;

  const Lexicon* lexicon_ = nullptr;
  const Rules* rules_ = nullptr;
  WordTokenizer tokenizer_;
  std::span<const Token> tokens_;
  Buffer<Cue> cue_storage_;
  Buffer<uint64_t> keys_;
  std::span<const Cue> cues_;
  std::vector<Opinion> opinions_;
  std::vector<TokenRange> scopes_;
  Clause clause_;
  size_t sentence_start_ = 0, contrast_start_ = 0;  // opinions
  bool after_contrast_ = false;
};

}  // namespace valent
