#include "text/spans.hpp"

#include "text/hash.hpp"
#include "text/words.hpp"

namespace valent {
namespace {

// Calls cut(tokens, raw text, add), where add(first token, last token) records a span.
template <class Cut>
Ragged<2> find_spans(Column column, int threads, const Cut& cut) {
  return build_ragged<2>(column, threads, [&] {
    return [&](const Text& text, Ragged<2>& out) {
      WordTokenizer& tokenizer = per_thread<WordTokenizer>();
      const auto tokens = tokenizer.tokenize(text);
      CharacterCounter characters(tokenizer.raw());
      out.make_room(tokens.size());
      cut(tokens, tokenizer.raw(), [&](const Token& first, const Token& last) {
        out.items[0][out.size] = characters.at(first.begin);
        out.items[1][out.size++] = characters.at(last.end);
      });
    };
  });
}

bool is_line_break(const Token& token) { return token.hash == hash_literal("\n"); }

bool follows_abbreviation(const Token& word, const Token& stop, const char* raw) {
  constexpr uint64_t kShortForms[] = {
      hash_literal("ms"),  hash_literal("st"),  hash_literal("jr"),  hash_literal("sr"),
      hash_literal("gov"), hash_literal("sen"), hash_literal("rep"), hash_literal("gen"),
      hash_literal("mt"),  hash_literal("fig"), hash_literal("cf"),  hash_literal("approx")};
  // These may end a sentence too, and then a capital follows.
  constexpr uint64_t kClosingForms[] = {
      hash_literal("etc"),  hash_literal("inc"), hash_literal("ltd"), hash_literal("co"),
      hash_literal("corp"), hash_literal("jan"), hash_literal("feb"), hash_literal("aug"),
      hash_literal("sept"), hash_literal("oct"), hash_literal("nov"), hash_literal("dec")};
  const bool is_initial = word.end - word.begin == 1 && is_upper(raw[word.begin]) &&
                          raw[word.begin] != 'I' && is_upper(raw[stop.end + 1]);
  return is_initial || std::ranges::count(kShortForms, word.hash) ||
         (std::ranges::count(kClosingForms, word.hash) && !is_upper(raw[stop.end + 1]));
}

bool ends_sentence(std::span<const Token> tokens, size_t index, const char* raw) {
  const Token& token = tokens[index];
  if (token.kind != TokenKind::kSentenceEnd) return false;
  if (raw[token.begin] != '.' || token.hash != hash_literal(".") || !index) return true;
  const bool inside_name = is_lower(raw[token.end]) || is_digit(raw[token.end]);  // example.com
  return !inside_name && !follows_abbreviation(tokens[index - 1], token, raw);
}

// A closing quote or bracket, or a face, belongs to the sentence before it.
bool trails(const Token& token, const Token& before) {
  const bool closes = token.hash == hash_literal("\"") || token.hash == hash_literal(")");
  return (closes && token.begin == before.end) || token.kind == TokenKind::kEmoji ||
         token.kind == TokenKind::kEmoticon ||
         (token.kind == TokenKind::kSentenceEnd && !is_line_break(token));
}

}  // namespace

Ragged<2> find_words(Column column, int threads) {
  return find_spans(column, threads, [](std::span<const Token> tokens, const char*, auto add) {
    for (const Token& token : tokens) {
      if (!is_line_break(token)) add(token, token);
    }
  });
}

Ragged<2> find_sentences(Column column, int threads) {
  return find_spans(column, threads, [](std::span<const Token> tokens, const char* raw, auto add) {
    for (size_t first = 0, last = 0; first < tokens.size(); first = ++last) {
      while (last + 1 < tokens.size() && !ends_sentence(tokens, last, raw)) ++last;
      if (is_line_break(tokens[last])) {
        if (last > first) add(tokens[first], tokens[last - 1]);
        continue;
      }
      while (last + 1 < tokens.size() && trails(tokens[last + 1], tokens[last])) ++last;
      add(tokens[first], tokens[last]);
    }
  });
}

Text Slicer::slice(const Text& text, size_t start, size_t end) {
  if (text.missing()) return text;
  const size_t first = byte_at(text, start), last = std::max(first, byte_at(text, end));
  return {static_cast<const char*>(text.data) + first, uint32_t((last - first) / text.unit()),
          text.encoding};
}

size_t Slicer::byte_at(const Text& text, size_t character) {
  if (text.encoding != Encoding::kUtf8) return std::min<size_t>(character, text.size) * text.unit();
  if (text.data != text_.data || text.size != text_.size) text_ = text, bytes_ = characters_ = 0;
  const char* utf8 = static_cast<const char*>(text.data);
  for (; characters_ > character; --characters_) {
    while (--bytes_ && !starts_character(utf8[bytes_])) continue;
  }
  for (; characters_ < character && bytes_ < text.size; ++characters_) {
    while (++bytes_ < text.size && !starts_character(utf8[bytes_])) continue;
  }
  return bytes_;
}

}  // namespace valent
