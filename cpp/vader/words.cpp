#include "vader/words.hpp"

#include <array>
#include <stdexcept>

#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace valent::vader {
namespace {

constexpr uint64_t kEachByte = 0x0101010101010101, kHighBits = 0x80 * kEachByte;

constexpr auto kPunctuation = [] {
  std::array<bool, 256> marks{};
  for (const char mark : std::string_view("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")) marks[mark] = true;
  return marks;
}();

bool is_punctuation(char byte) { return kPunctuation[static_cast<uint8_t>(byte)]; }

uint64_t load(const char* at) {
  uint64_t bytes;
  std::memcpy(&bytes, at, 8);
  return bytes;
}

// Spaces follow the text, so whole groups of eight can be read.
bool is_printable_ascii(const char* text, size_t size) {
  uint64_t odd = 0;
  for (size_t at = 0; at < size; at += 8)
    odd |= load(text + at) | (load(text + at) - ' ' * kEachByte);
  return !(odd & kHighBits);
}

// A bit for each of 64 bytes.
uint64_t find_spaces(const char* block) {
  uint64_t spaces = 0;
  for (int group = 0; group < 8; ++group) {
    const uint64_t rest = load(block + 8 * group) ^ ' ' * kEachByte;
    const uint64_t zeros = ~(((rest & ~kHighBits) + ~kHighBits) | rest) & kHighBits;
    spaces |= ((zeros >> 7) * 0x0102040810204080 >> 56) << 8 * group;
  }
  return spaces;
}

bool is_case_ignorable(char32_t code) {
  const CharInfo info = char_info(code);
  return code == '.' || code == ':' || code == '^' || code == '`' || info.is(kAccent) ||
         info.kind() == CharClass::kApostrophe || info.kind() == CharClass::kInvisible;
}

}  // namespace

std::span<const Word> Words::split(const Text& text, const Emoji& emoji, const Unicode& unicode) {
  if (scanner_.size() > 1 << 20) *this = {};  // one outsize text must not keep its memory
  unicode_ = &unicode;
  scanner_.scan(text);
  // A table may hold ASCII characters too, and then it has the key 0.
  const bool ascii = is_printable_ascii(scanner_.raw(), scanner_.size()) && !emoji.contains(0);
  if (!ascii) spell_out(emoji);

  Word *const words = words_.reserve(scanner_.size() / 2 + 1), *out = words;
  uint32_t begin = 0;
  for (uint32_t base = 0; base <= scanner_.size(); base += 64) {
    const uint64_t spaces = find_spaces(scanner_.raw() + base);
    const uint64_t after_space = spaces << 1 | (scanner_.raw()[int64_t{base} - 1] == ' ');
    const uint64_t starts = ~spaces & after_space;
    for (uint64_t ends = spaces & ~after_space; ends; ends &= ends - 1) {
      const uint64_t earlier = starts & (ends ^ (ends - 1));
      *out++ = make_word(earlier ? base + std::bit_width(earlier) - 1 : begin,
                         base + std::countr_zero(ends), ascii);
    }
    if (starts) begin = base + std::bit_width(starts) - 1;
  }
  return {words, out};
}

// What follows an emoji sticks to its description.
void Words::spell_out(const Emoji& emoji) {
  spelled_.clear();
  const bool spells_ascii = emoji.contains(0);
  for (const char *at = scanner_.raw(), *end = at + scanner_.size(); at < end;) {
    const auto is_plain = [&](char byte) { return byte >= ' ' && byte < 0x7F && !spells_ascii; };
    const char* odd = std::find_if_not(at, end, is_plain);
    spelled_.append(at, odd);
    if ((at = odd) == end) break;
    const auto [code, size] = decode_utf8(at);
    if (const auto found = code ? emoji.find(code) : emoji.end(); found != emoji.end()) {
      (spelled_ += ' ') += found->second;
    } else if (unicode_->is_space(code)) {
      spelled_ += ' ';
    } else {
      spelled_.append(at, size);
    }
    at += size;
  }
  if (spelled_.size() > UINT32_MAX / 2)
    throw std::invalid_argument("the text is too long with its emoji spelled out");
  scanner_.scan({spelled_.data(), uint32_t(spelled_.size()), Encoding::kUtf8});
}

// Punctuation is stripped, unless two characters or fewer would be left.
inline Word Words::make_word(uint32_t begin, uint32_t end, bool ascii) {
  const char* raw = scanner_.raw();
  if (is_punctuation(raw[begin]) | is_punctuation(raw[end - 1])) {
    uint32_t first = begin, last = end;
    while (is_punctuation(raw[first])) ++first;
    while (last > first && is_punctuation(raw[last - 1])) --last;
    if ((ascii ? last - first : std::count_if(raw + first, raw + last, starts_character)) > 2)
      begin = first, end = last;
  }
  if (!ascii && std::any_of(raw + begin, raw + end, [](char byte) { return byte & 0x80; }))
    return {lowered_key(begin, end), begin, end};
  return {key_from(hash_padded(scanner_.lower() + begin, end - begin), end - begin), begin, end};
}

uint64_t Words::lowered_key(uint32_t begin, uint32_t end) {
  const char* raw = scanner_.raw();
  const auto is_cased = [&](char32_t code) {
    return unicode_->is_upper(code) || unicode_->is_lower_or_title(code);
  };
  const auto cased_follows = [&](uint32_t at) {
    while (at < end && is_case_ignorable(decode_utf8(raw + at).code))
      at += decode_utf8(raw + at).size;
    return at < end && is_cased(decode_utf8(raw + at).code);
  };
  lowered_.resize(2 * size_t{end - begin} + 4 + kHashPadding + (end - begin));
  char* out = lowered_.data();
  bool after_cased = false;
  for (uint32_t at = begin; at < end;) {
    const auto [code, size] = decode_utf8(raw + at);
    at += size;
    const bool final_sigma = code == U'Σ' && after_cased && !cased_follows(at);
    out = encode_utf8(final_sigma ? U'ς' : unicode_->to_lower(code), out);
    if (code == U'İ') out = encode_utf8(0x307, out);
    if (!is_case_ignorable(code)) after_cased = is_cased(code);
  }
  const size_t size = out - lowered_.data();
  return key_from(hash_padded(lowered_.data(), size), size);
}

bool Words::is_upper(const Word& word) const {
  bool has_capital = false;
  for (uint32_t at = word.begin; at < word.end;) {
    const auto [code, size] = decode_utf8(scanner_.raw() + at);
    if (code < 0x80 ? is_lower(char(code)) : unicode_->is_lower_or_title(code)) return false;
    has_capital |= unicode_->is_upper(code);
    at += size;
  }
  return has_capital;
}

bool Words::has_contraction(const Word& word) const {
  const std::string_view lower(scanner_.lower() + word.begin, word.end - word.begin);
  for (size_t at = 1; at + 1 < lower.size(); ++at) {
    if (lower[at] == '\'' && lower[at - 1] == 'n' && lower[at + 1] == 't') return true;
  }
  return false;
}

}  // namespace valent::vader
