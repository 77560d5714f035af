#include "text/unicode.hpp"

#include <algorithm>
#include <array>
#include <iterator>

namespace valent {
namespace {

struct Run {
  char32_t code;
  uint16_t value;
};

struct Mapping {
  char32_t code;
  char32_t to[4];
};

namespace data {
#include "text/unicode_data.inc"
}

template <class Row, size_t kSize>
const Row& last_at_or_before(const Row (&rows)[kSize], char32_t code) {
  return *std::prev(std::ranges::upper_bound(rows, code, {}, &Row::code));
}

std::u32string_view target(const Mapping& mapping) {
  return {mapping.to, std::find(mapping.to, mapping.to + 4, U'\0')};
}

}  // namespace

const std::array<uint16_t, 0x20000> kDirectCharInfo = [] {
  std::array<uint16_t, 0x20000> table;
  for (const Run* run = data::kRuns; run->code < table.size(); ++run) {
    std::fill_n(&table[run->code], std::min<size_t>(run[1].code, table.size()) - run->code,
                run->value);
  }
  return table;
}();

CharInfo search_char_info(char32_t code) { return {last_at_or_before(data::kRuns, code).value}; }

std::u32string_view case_folded(char32_t code) {
  return target(last_at_or_before(data::kFolds, code));
}

std::u32string_view lowered(char32_t code) {
  return target(last_at_or_before(data::kLowers, code));
}

std::u32string_view decomposed(char32_t code, char32_t (&hangul)[3]) {
  const char32_t syllable = code - 0xAC00;
  if (syllable >= 11172) return target(last_at_or_before(data::kDecompositions, code));
  hangul[0] = 0x1100 + syllable / 588;
  hangul[1] = 0x1161 + syllable % 588 / 28;
  hangul[2] = 0x11A7 + syllable % 28;
  return {hangul, syllable % 28 ? 3u : 2u};
}

int combining_class(char32_t code) {
  return last_at_or_before(data::kCombiningClasses, code).value;
}

}  // namespace valent
