#include "text/scripts.hpp"

#include <array>

#include "text/utf8.hpp"
#include "text/words.hpp"

namespace valent {
namespace {

constexpr uint32_t kOpening = 160;  // code units

// Each runs up to the next. Only letters are looked up, so the gaps between scripts do not matter.
constexpr std::pair<char32_t, const char*> kScripts[] = {
    {0, "Latin"},      {0x370, "Greek"},  {0x400, "Cyrillic"}, {0x530, "Armenian"},
    {0x590, "Hebrew"}, {0x600, "Arabic"}, {0x900, "Indic"},    {0xE00, "Thai"},
    {0xE80, "other"},  {0x1E00, "Latin"}, {0x1F00, "Greek"},   {0x2000, "other"},
    {0x2E80, "CJK"},   {0xA000, "other"}, {0xAC00, "Hangul"},  {0xD800, "CJK"},
    {0xFB00, "other"}, {0x20000, "CJK"}};

}  // namespace

std::map<std::string, size_t> count_scripts(Column column, size_t sample) {
  std::map<std::string, size_t> texts;
  WordTokenizer& tokenizer = per_thread<WordTokenizer>();
  sample = std::min(sample, column.size());
  for (size_t index = 0; index < sample; ++index) {
    Text text = column[index * column.size() / sample];
    if (text.missing()) continue;
    text.size = std::min(text.size, kOpening);
    std::array<uint32_t, std::size(kScripts)> words{};
    for (const Token& token : tokenizer.tokenize(text)) {
      const char32_t code = decode_utf8(tokenizer.raw() + token.begin).code;
      if (!token.is_word() || code < 'A') continue;
      ++words[std::ranges::upper_bound(kScripts, code, {}, [](auto& it) { return it.first; }) -
              kScripts - 1];
    }
    const auto most = std::ranges::max_element(words);
    if (*most) ++texts[kScripts[most - words.begin()].second];
  }
  return texts;
}

}  // namespace valent
