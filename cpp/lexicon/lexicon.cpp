#include "lexicon/lexicon.hpp"

#include <ranges>

#include "text/hash.hpp"

namespace valent {
namespace {

constexpr size_t kLongestSplit = 40;

// The hash of a form without its doubled letters.
uint64_t skeleton(std::string_view form) {
  char letters[kLongestSplit + kHashPadding] = {};
  form = form.substr(0, kLongestSplit);
  return hash_padded(letters, std::unique_copy(form.begin(), form.end(), letters) - letters);
}

Text view(const std::string& text) {
  return {text.data(), static_cast<uint32_t>(text.size()), Encoding::kUtf8};
}

size_t count_tokens(const std::vector<Term>& terms) {
  WordTokenizer tokenizer;
  size_t count = 0;
  for (const Term& term : terms) count += tokenizer.tokenize(view(term.text)).size();
  return count;
}

}  // namespace

Lexicon::Lexicon(const std::vector<Term>& terms)
    : entries_(count_tokens(terms)), skeletons_(terms.size()), hashtag_words_(terms.size()) {
  WordTokenizer tokenizer;
  for (const auto& [text, meaning] : terms) {
    const auto tokens = tokenizer.tokenize(view(text));
    if (tokens.empty()) continue;
    std::string joined;
    for (const Token& token : tokens) joined += tokenizer.form(token);
    // Short sentiment words are mostly slang, and hide by chance in longer words.
    if (joined.size() > 2 || meaning.valence == 0) hashtag_words_[hash_text(joined)] = meaning;
    if (meaning.role == Role::kFiller) continue;

    uint64_t key = tokens[0].hash;
    for (const Token& token : tokens.subspan(1)) {
      entries_[key].starts_phrase = true;
      key = mix(key, token.hash);
    }
    entries_[key].meaning = meaning;
    entries_[key].is_term = true;
    if (tokens.size() == 1) skeletons_[skeleton(joined)] = key;
  }
}

std::span<const Cue> Lexicon::find_cues(const WordTokenizer& tokenizer,
                                        std::span<const Token> tokens, Buffer<Cue>& storage) const {
  size_t count = 0;
  uint32_t resume = 0;
  for (uint32_t base = 0; base < tokens.size(); base += 64) {
    // Marking the candidates first keeps an unpredictable branch out of the loop over all tokens.
    const auto block = tokens.subspan(base, std::min<size_t>(64, tokens.size() - base));
    uint64_t candidates = 0;
    for (const Token& token : block | std::views::reverse) {
      candidates =
          2 * candidates + (entries_.may_hold(token.hash) | (token.kind >= TokenKind::kClauseEnd) |
                            (token.kind == TokenKind::kHashtag) | bool(token.flags & kElongated));
    }
    Cue* const cues = storage.reserve(count + 64 * kLongestSplit, count);
    Cue* out = cues + count;
    for (; candidates; candidates &= candidates - 1) {
      const uint32_t first = base + std::countr_zero(candidates);
      if (first < resume) continue;
      const Token& token = tokens[first];
      if (token.kind >= TokenKind::kClauseEnd) {
        *out++ = {first, first + 1, {}};
        continue;
      }
      const Entry *entry = entries_.find(token.hash), *match = nullptr;
      uint64_t key = token.hash;
      for (uint32_t end = first + 1; entry; ++end) {
        if (entry->is_term) match = entry, resume = end;
        if (end == tokens.size()) break;
        key = mix(key, tokens[end].hash);
        if (!(entry->starts_phrase & entries_.may_hold(key))) break;
        entry = entries_.find(key);
      }
      if (!match && token.flags & kElongated)
        match = find_stretched(tokenizer.form(token)), resume = first + 1;
      if (match) {
        *out++ = {first, resume, match->meaning};
      } else if (token.kind == TokenKind::kHashtag &&
                 (token.flags & (kCapitalized | kAllCapitals)) != kCapitalized) {
        out = split_hashtag(tokenizer.form(token), first, out);
      }
    }
    count = out - cues;
  }
  return {storage.data(), count};
}

const Lexicon::Entry* Lexicon::find_stretched(std::string_view form) const {
  const uint64_t* key = skeletons_.find(skeleton(form));
  return key ? entries_.find(*key) : nullptr;
}

// Into the fewest known words. A tag that they do not cover whole is left alone.
Cue* Lexicon::split_hashtag(std::string_view form, uint32_t token, Cue* cues) const {
  if (form.size() > kLongestSplit) return cues;
  struct Step {
    uint8_t words = 0, from = 0;
    const Meaning* meaning = nullptr;
  } best[kLongestSplit + 1];
  for (size_t from = 0; from < form.size(); ++from) {
    if (from && !best[from].meaning) continue;
    for (size_t to = from + 1; to <= std::min(form.size(), from + 16); ++to) {
      const Meaning* meaning = hashtag_words_.find(hash_bytes(load_bytes(&form[from], to - from)));
      if (meaning && (!best[to].meaning || best[from].words + 1 < best[to].words)) {
        best[to] = {uint8_t(best[from].words + 1), uint8_t(from), meaning};
      }
    }
  }
  const size_t words = best[form.size()].words;
  for (size_t word = words, to = form.size(); word--; to = best[to].from)
    cues[word] = {token, token + 1, *best[to].meaning};
  return cues + words;
}

}  // namespace valent
