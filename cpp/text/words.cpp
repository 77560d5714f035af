#include "text/words.hpp"

#include <array>

#include "text/hash.hpp"
#include "text/patterns.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace valent {
namespace {

constexpr uint32_t kLongestForm = 1024;  // the rest of an endless word is not told apart

// Bytes after which a word may go on, or turn out to be a URL or a number like 3.5.
constexpr auto kMayJoin = [] {
  std::array<uint8_t, 256> joins{};
  for (const char byte : std::string_view("'`:.,*")) joins[byte] = 1;
  return joins;
}();

bool is_letter(CharClass kind) { return kind == CharClass::kLetter || kind == CharClass::kUpper; }
bool letter_at(const char* at) { return is_letter(char_info(decode_utf8(at).code).kind()); }

// These stay apart from their word, since "we'll", "he'll" and "I'd" would become other words.
uint32_t clitic_size(const char* after_apostrophe) {
  const char* at = after_apostrophe;
  const uint32_t size = *at == 's' || *at == 'd'                                           ? 1
                        : (at[0] == 'l' && at[1] == 'l') || (at[0] == 'r' && at[1] == 'e') ? 2
                                                                                           : 0;
  return size && !letter_at(at + size) ? size : 0;
}

bool is_abbreviation(const Token& word, const char* lower) {
  if (word.end - word.begin == 1) {
    return is_lower(lower[word.begin]) &&
           (lower[int64_t{word.begin} - 1] == '.' || lower[word.end + 2] == '.');
  }
  constexpr uint64_t kTitles[] = {hash_literal("mr"), hash_literal("mrs"), hash_literal("dr"),
                                  hash_literal("vs"), hash_literal("prof")};
  return std::ranges::count(kTitles, word.hash);
}

}  // namespace

std::span<const Token> WordTokenizer::tokenize(const Text& text, bool elision) {
  elision_ = elision;
  tokens_.trim(), forms_.trim();
  scanner_.scan(text);
  // Room for the worst case costs address space only: pages are touched as tokens are written.
  Token* const tokens = tokens_.reserve(scanner_.size() + 1);
  form_begin_ = form_end_ = 0;
  const char* const lower = scanner_.lower();
  size_t count = 0;
  scanner_.for_each_piece([&](const Piece& piece) {
    const uint32_t end = piece.begin + piece.size;
    const bool may_join = kMayJoin[static_cast<uint8_t>(lower[end])] & (lower[end + 1] != ' ');
    if (piece.plain & !may_join & (piece.size <= 16)) [[likely]] {
      const bool all_capitals = (piece.upper + 1 == uint64_t{1} << piece.size) & (piece.size > 1);
      const auto flags = static_cast<uint8_t>((piece.upper & 1) | all_capitals << 1);
      const uint64_t hash = hash_bytes(load_bytes(lower + piece.begin, piece.size));
      tokens[count++] = {hash, piece.begin, end, 0, 0, TokenKind::kWord, flags};
      return end;
    }
    count_ = count;
    const uint32_t resume = read_slowly(piece.begin);
    count = count_;
    return resume;
  });
  return {tokens, count};
}

// Goes on to where the scanner has a piece again.
uint32_t WordTokenizer::read_slowly(uint32_t begin) {
  const char* lower = scanner_.lower();
  do {
    begin = read_any(begin);
  } while (is_word_byte(lower[begin]) && is_word_byte(lower[begin - 1]));
  return begin;
}

uint32_t WordTokenizer::read_any(uint32_t begin) {
  const char* at = scanner_.lower() + begin;
  if (!is_word_byte(*at)) return read_punctuation(begin);
  const Decoded first = decode_utf8(at);
  const uint32_t end = begin + first.size;
  switch (char_info(first.code).kind()) {
    case CharClass::kUpper:
    case CharClass::kLetter:
      if (const uint32_t size = match_url(at))
        return add_as("<url>", TokenKind::kUrl, begin, begin + size);
      return read_word(begin, TokenKind::kWord);
    case CharClass::kEmoji:
      return read_emoji(begin);
    case CharClass::kIdeograph:
      return add(TokenKind::kWord, begin, end);
    case CharClass::kSentenceEnd:
      return add_as(first.code == U'！'   ? "!"
                    : first.code == U'？' ? "?"
                                          : ".",
                    TokenKind::kSentenceEnd, begin, end);
    case CharClass::kClauseEnd:
      return add_as(first.code == U'…'      ? "..."
                    : first.code - U'‒' < 4 ? "-"
                                            : ",",
                    TokenKind::kClauseEnd, begin, end);
    case CharClass::kSymbol:
      if (first.code == U'“' || first.code == U'”')
        return add_as("\"", TokenKind::kSymbol, begin, end);
      return first.code - U'‐' < 2 ? end : add(TokenKind::kSymbol, begin, end);
    default:
      return end;
  }
}

uint32_t WordTokenizer::read_word(uint32_t begin, TokenKind kind) {
  const char *raw = scanner_.raw(), *lower = scanner_.lower();
  uint32_t end = begin, letters = 0, repeats = 0, clitic = 0;
  bool has_small = false;
  uint8_t flags = 0;
  char32_t previous = 0;
  const auto append = [&](char32_t code) {
    repeats = code == previous && code > '9' ? repeats + 1 : 0;
    if (repeats < 2)
      write(code);
    else
      flags |= kElongated;
    previous = code;
  };
  for (bool after_small = false;;) {
    const Decoded next = decode_utf8(raw + end);
    const CharInfo info = char_info(next.code);
    if (is_letter(info.kind())) {
      const bool capital = info.kind() == CharClass::kUpper;
      if (kind == TokenKind::kHashtag && capital && letters &&
          (after_small || is_lower(raw[end + 1])))
        break;
      flags |= capital && !letters ? kCapitalized : 0;
      if (next.size == 1 && char32_t(lower[end]) != previous) {
        // A run of plain bytes is copied at once, up to where a hashtag may break.
        const Piece run = scanner_.plain_run(end, 16);
        const uint64_t inner = run.upper << 1 & run.upper >> 1;
        const uint64_t breaks = kind == TokenKind::kHashtag ? run.upper & ~inner & ~uint64_t{1} : 0;
        const uint32_t size = std::countr_zero(breaks | uint64_t{1} << run.size);
        if (size > 1 && form_end_ - form_begin_ + size <= kLongestForm) {
          std::memcpy(forms_.reserve(form_end_ + 16 + kHashPadding, form_end_) + form_end_,
                      lower + end, 16);
          form_end_ += size, end += size, letters += size;
          has_small |= ~run.upper << (64 - size) != 0;
          after_small = !(run.upper >> (size - 1) & 1);
          previous = lower[end - 1], repeats = lower[end - 1] == lower[end - 2];
          continue;
        }
      }
      has_small |= !capital, ++letters, after_small = !capital;
      if (next.size == 1) {
        append(lower[end]);
      } else if (info.is(kFolds)) {
        for (const char32_t folded : case_folded(next.code)) append(folded);
      } else {
        append(next.code);
      }
    } else if (info.kind() == CharClass::kApostrophe && letter_at(raw + end + next.size)) {
      if (elision_ && (letters == 1 || (letters == 2 && previous == 'u'))) break;
      if ((clitic = clitic_size(lower + end + next.size))) {
        clitic += next.size;
        break;
      }
    } else if ((next.code == '.' || next.code == ',' || next.code == ':') &&
               is_digit(raw[end - 1]) && is_digit(raw[end + 1])) {
      append(next.code);
    } else if (next.code == '*' && is_lower(lower[end + 1 + (lower[end + 1] == '*')])) {
      append(next.code);  // sh*t
    } else if (info.kind() != CharClass::kInvisible) {
      break;
    }
    end += next.size;
  }
  add_rewritten(kind, begin, end, flags | (!has_small && letters > 1 ? kAllCapitals : 0));
  if (!clitic) return end;
  write('\'');
  for (uint32_t at = end + decode_utf8(raw + end).size; at < end + clitic; ++at) write(lower[at]);
  return add_rewritten(TokenKind::kWord, end, end + clitic);
}

uint32_t WordTokenizer::read_punctuation(uint32_t begin) {
  const char* at = scanner_.lower() + begin;
  uint32_t end = begin + 1;
  switch (*at) {
    case ',':
      return add(TokenKind::kClauseEnd, begin, end);
    case '.':
    case '!':
    case '?':
      return read_stops(begin);
    case '\n':
      return read_line_break(begin);
    case '\'':
    case '`':
    case '_':
      return end;
    case '@':
      if (const uint32_t size = match_mention(at))
        return add_as("@user", TokenKind::kMention, begin, begin + size);
      break;
    case '#':
      if (!letter_at(at + 1)) break;
      while (letter_at(scanner_.raw() + end)) end = read_word(end, TokenKind::kHashtag);
      return end;
    case '&':
      if (!std::memcmp(at, "&amp;", 5)) return add_as("&", TokenKind::kSymbol, begin, begin + 5);
      if (!std::memcmp(at, "&quot;", 6)) return add_as("\"", TokenKind::kSymbol, begin, begin + 6);
      break;
    case '<':
      if (const uint32_t size = match_line_break_tag(at))
        return add_as("\n", TokenKind::kSentenceEnd, begin, begin + size);
      break;
  }
  if (const uint32_t size = match_emoticon(at)) return read_emoticon(begin, begin + size);
  while (scanner_.lower()[end] == *at) ++end;
  if (*at == '-' && end == begin + 1 && at[-1] != ' ' && at[1] != ' ') return end;  // a hyphen
  const bool ends_clause =
      *at == '-' || *at == ';' || *at == ':' || *at == '(' || *at == ')' || *at == '|';
  return add_as({at, 1}, ends_clause ? TokenKind::kClauseEnd : TokenKind::kSymbol, begin, end);
}

uint32_t WordTokenizer::read_stops(uint32_t begin) {
  const char* lower = scanner_.lower();
  uint32_t end = begin, exclamations = 0, questions = 0;
  for (; lower[end] == '.' || lower[end] == '!' || lower[end] == '?'; ++end) {
    exclamations += lower[end] == '!';
    questions += lower[end] == '?';
  }
  if (exclamations || questions) {
    const char* form = !questions ? (exclamations > 1 ? "!!" : "!") : exclamations ? "?!" : "?";
    return add_as(form, TokenKind::kSentenceEnd, begin, end);
  }
  if (end > begin + 1) return add_as("...", TokenKind::kClauseEnd, begin, end);
  if (count_ && tokens_[count_ - 1].end == begin && is_abbreviation(tokens_[count_ - 1], lower))
    return end;
  return add(TokenKind::kSentenceEnd, begin, end);
}

// A line that goes on in lower case was only wrapped.
uint32_t WordTokenizer::read_line_break(uint32_t begin) {
  const char* raw = scanner_.raw();
  uint32_t end = begin, breaks = 0;
  for (; end < scanner_.size() && static_cast<uint8_t>(raw[end]) <= ' '; ++end)
    breaks += raw[end] == '\n';
  const bool wrapped =
      breaks == 1 && char_info(decode_utf8(raw + end).code).kind() == CharClass::kLetter;
  const bool ended = !count_ || tokens_[count_ - 1].kind == TokenKind::kSentenceEnd;
  if (!wrapped && !ended && end < scanner_.size()) add(TokenKind::kSentenceEnd, begin, begin + 1);
  return end;
}

uint32_t WordTokenizer::read_emoticon(uint32_t begin, uint32_t end) {
  const char* lower = scanner_.lower();
  write(lower[begin]);
  for (uint32_t at = begin + 1; at < end; ++at) {
    const bool is_nose = (lower[at] == '-' || lower[at] == '^') && at + 1 < end;
    if (!is_nose && (lower[at] != lower[at - 1] || lower[at] == '^')) write(lower[at]);
  }
  return add_rewritten(TokenKind::kEmoticon, begin, end);
}

uint32_t WordTokenizer::read_emoji(uint32_t begin) {
  const uint32_t end = begin + match_emoji(scanner_.raw() + begin);
  for (uint32_t at = begin; at < end;) {
    const Decoded next = decode_utf8(scanner_.raw() + at);
    const bool is_gender = at > begin && (next.code == U'♀' || next.code == U'♂');
    if (char_info(next.code).kind() == CharClass::kEmoji && !is_gender) write(next.code);
    at += next.size;
  }
  return add_rewritten(TokenKind::kEmoji, begin, end);
}

uint32_t WordTokenizer::add(TokenKind kind, uint32_t begin, uint32_t end, uint8_t flags) {
  tokens_[count_++] = {
      hash_padded(scanner_.lower() + begin, end - begin), begin, end, 0, 0, kind, flags};
  return end;
}

uint32_t WordTokenizer::add_as(std::string_view form, TokenKind kind, uint32_t begin,
                               uint32_t end) {
  // Hashed from registers: loading bytes that were just stored one by one would stall.
  uint64_t bytes = 0;
  for (size_t i = 0; i < form.size(); ++i)
    bytes |= uint64_t{static_cast<uint8_t>(form[i])} << 8 * i;
  std::memcpy(forms_.reserve(form_end_ + 8 + kHashPadding, form_end_) + form_end_, &bytes, 8);
  const auto size = static_cast<uint16_t>(form.size());
  tokens_[count_++] = {hash_bytes({bytes, 0}), begin, end, form_end_, size, kind, 0};
  form_begin_ = form_end_ += size;
  return end;
}

uint32_t WordTokenizer::add_rewritten(TokenKind kind, uint32_t begin, uint32_t end, uint8_t flags) {
  const auto size = static_cast<uint16_t>(form_end_ - form_begin_);
  tokens_[count_++] = {
      hash_padded(forms_.data() + form_begin_, size), begin, end, form_begin_, size, kind, flags};
  form_begin_ = form_end_;
  return end;
}

inline void WordTokenizer::write(char32_t code) {
  if (form_end_ - form_begin_ >= kLongestForm) return;
  char* forms = forms_.reserve(form_end_ + 4 + kHashPadding, form_end_);
  form_end_ = static_cast<uint32_t>(encode_utf8(code, forms + form_end_) - forms);
}

}  // namespace valent
