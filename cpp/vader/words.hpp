// A text as VADER sees it: emoji spelled out, and words split at whitespace as Python does.
#pragma once

#include <string>
#include <unordered_map>

#include "text/hash.hpp"
#include "text/scanner.hpp"

namespace valent::vader {

// The running Python's view of characters beyond ASCII, which changes with its Unicode version.
struct Unicode {
  bool (*is_space)(char32_t);
  bool (*is_upper)(char32_t);
  bool (*is_lower_or_title)(char32_t);
  char32_t (*to_lower)(char32_t);
};

using Emoji = std::unordered_map<char32_t, std::string>;

// The size tells "a" from "a\0".
constexpr uint64_t key_from(uint64_t hash, size_t size) { return hash + size; }
consteval uint64_t literal_key(std::string_view word) {
  return key_from(hash_literal(word), word.size());
}
inline uint64_t key_of(std::string_view word) { return key_from(hash_text(word), word.size()); }

struct Word {
  uint64_t key;  // of its lower case
  uint32_t begin, end;
};

// Holds one text's words until the next. One for each thread.
class Words {
 public:
  std::span<const Word> split(const Text& text, const Emoji& emoji, const Unicode& unicode);

  std::string_view text() const { return {scanner_.raw(), scanner_.size()}; }
  bool is_upper(const Word& word) const;
  bool has_contraction(const Word& word) const;  // n't

 private:
  void spell_out(const Emoji& emoji);
  Word make_word(uint32_t begin, uint32_t end, bool ascii);
  uint64_t lowered_key(uint32_t begin, uint32_t end);

  const Unicode* unicode_ = nullptr;
  Scanner scanner_;
  std::string spelled_, lowered_;
  Buffer<Word> words_;
};

}  // namespace valent::vader
