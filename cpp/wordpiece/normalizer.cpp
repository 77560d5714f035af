#include "wordpiece/normalizer.hpp"

#include "text/hash.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace valent {

std::string_view Normalizer::words(std::string_view text, const BertOptions& options) {
  options_ = options;
  out_.trim();
  // Decomposing makes a character at most three times as long, and punctuation gains two spaces.
  end_ = out_.reserve(5 * text.size() + 4 + kHashPadding);
  const unsigned changes = kBertRemoved | kBertSpace | kBertPunctuation | kBertChinese |
                           kDecomposes | kAccent | kCombines | kLowers;
  for (size_t at = 0; at < text.size();) {
    const auto [code, size] = decode_utf8(&text[at]);
    const CharInfo info = char_info(code);
    at += size;
    if (!info.is(changes) && marks_.empty()) {
      end_ = encode_utf8(code, end_);
      continue;
    }
    if (info.is(kBertRemoved)) continue;
    const bool apart = info.is(kBertChinese) && options.split_chinese;
    if (apart) add_decomposed(' ');
    if (options.strip_accents && info.is(kDecomposes)) {
      char32_t hangul[3];
      for (const char32_t part : decomposed(code, hangul)) add_decomposed(part);
    } else {
      add_decomposed(code);
    }
    if (apart) add_decomposed(' ');
  }
  flush_marks();
  return {out_.data(), end_};
}

void Normalizer::add_decomposed(char32_t code) {
  if (!options_.strip_accents) return add_bare(code);
  const CharInfo info = char_info(code);
  if (!info.is(kCombines)) flush_marks();
  if (info.is(kAccent)) return;
  info.is(kCombines) ? marks_.push_back(code) : add_bare(code);
}

void Normalizer::flush_marks() {
  if (marks_.empty()) return;
  std::ranges::stable_sort(marks_, {}, combining_class);
  for (const char32_t mark : marks_) add_bare(mark);
  marks_.clear();
}

void Normalizer::add_bare(char32_t code) {
  if (!options_.lowercase || !char_info(code).is(kLowers)) return add_final(code);
  for (const char32_t small : lowered(code)) add_final(small);
}

void Normalizer::add_final(char32_t code) {
  const CharInfo info = char_info(code);
  if (info.is(kBertSpace | kBertPunctuation)) *end_++ = ' ';
  if (!info.is(kBertSpace)) end_ = encode_utf8(code, end_);
  if (info.is(kBertPunctuation)) *end_++ = ' ';
}

}  // namespace valent
