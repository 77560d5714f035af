// Character properties, from the tables that tools/generate_unicode.py writes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace valent {

enum class CharClass : uint8_t {
  kSymbol,
  kSpace,
  kInvisible,  // joiners, variation selectors, skin tones
  kApostrophe,
  kEmoji,
  kIdeograph,
  kUpper,
  kLetter,  // digits and marks too
  kSentenceEnd,
  kClauseEnd,
};

// All but kFolds are as the BERT normalizer of `tokenizers` sees them.
enum CharFlag : uint16_t {
  kFolds = 1 << 4,
  kBertRemoved = 1 << 5,
  kBertSpace = 1 << 6,
  kBertPunctuation = 1 << 7,
  kBertChinese = 1 << 8,
  kDecomposes = 1 << 9,
  kAccent = 1 << 10,
  kLowers = 1 << 11,
  kCombines = 1 << 12,
};

struct CharInfo {
  uint16_t bits;
  CharClass kind() const { return static_cast<CharClass>(bits & 15); }
  bool is(unsigned flags) const { return bits & flags; }
};

// The two planes that hold nearly all text are looked up directly.
extern const std::array<uint16_t, 0x20000> kDirectCharInfo;
CharInfo search_char_info(char32_t code);

inline CharInfo char_info(char32_t code) {
  return code < kDirectCharInfo.size() ? CharInfo{kDirectCharInfo[code]} : search_char_info(code);
}

// Each needs the matching flag to be set for `code`.
std::u32string_view case_folded(char32_t code);
std::u32string_view lowered(char32_t code);
std::u32string_view decomposed(char32_t code, char32_t (&hangul)[3]);
int combining_class(char32_t code);

}  // namespace valent
