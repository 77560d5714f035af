// The word tokenizer behind the lexicon and the hashed features.
#pragma once

#include <span>
#include <string>

#include "text/scanner.hpp"

namespace valent {

enum class TokenKind : uint8_t {
  kWord,
  kHashtag,  // the words of one; #WorstDayEver gives three
  kMention,
  kUrl,
  kSymbol,
  kEmoticon,
  kEmoji,
  kClauseEnd,
  kSentenceEnd,
};

enum TokenFlag : uint8_t { kCapitalized = 1, kAllCapitals = 2, kElongated = 4 };

struct Token {
  uint64_t hash;        // of its form
  uint32_t begin, end;  // UTF-8 offsets
  uint32_t form_begin;  // into the tokenizer's rewritten forms, where form_size is not 0
  uint16_t form_size;
  TokenKind kind;
  uint8_t flags;

  bool is_word() const { return kind <= TokenKind::kHashtag; }
};

// A token's form is what lookups see: case folded, "don't" as "dont", "sooo" as "soo", ":-))" as
// ":)", an emoji without its skin tone, and one form for all URLs and one for all mentions.
class WordTokenizer {
 public:
  // The tokens and their forms hold until the next call.
  // With `elision`, the French "l'amour" is two words.
  std::span<const Token> tokenize(const Text& text, bool elision = false);

  // The text in UTF-8, which the tokens' offsets count in. Spaces surround it.
  const char* raw() const { return scanner_.raw(); }

  // Followed by at least kHashPadding readable bytes.
  std::string_view form(const Token& token) const {
    if (token.form_size) return {forms_.data() + token.form_begin, token.form_size};
    return {scanner_.lower() + token.begin, token.end - token.begin};
  }

 private:
  // Each reads what starts at `begin`, adds its tokens, and returns where it ends.
  uint32_t read_slowly(uint32_t begin);
  uint32_t read_any(uint32_t begin);
  uint32_t read_word(uint32_t begin, TokenKind kind);
  uint32_t read_punctuation(uint32_t begin);
  uint32_t read_stops(uint32_t begin);
  uint32_t read_line_break(uint32_t begin);
  uint32_t read_emoticon(uint32_t begin, uint32_t end);
  uint32_t read_emoji(uint32_t begin);

  uint32_t add(TokenKind kind, uint32_t begin, uint32_t end, uint8_t flags = 0);
  uint32_t add_as(std::string_view form, TokenKind kind, uint32_t begin, uint32_t end);
  uint32_t add_rewritten(TokenKind kind, uint32_t begin, uint32_t end, uint8_t flags = 0);
  void write(char32_t code);

  Scanner scanner_;
  Buffer<Token> tokens_;
  size_t count_ = 0;
  bool elision_ = false;
  Buffer<char> forms_;
  uint32_t form_begin_ = 0, form_end_ = 0;  // the form being written
};

}  // namespace valent
