#include "lexicon/lexicon.hpp"

#include <ranges>

#include "text/hash.hpp"
#include "text/utf8.hpp"

namespace valent {
namespace {

constexpr size_t kLongestSplit = 40;
constexpr size_t kLongestPhrase = 32;  // tokens; it bounds the work at each place in a text

// The hash of a form without its doubled letters.
uint64_t skeleton(std::string_view form) {
  char letters[kLongestSplit + kHashPadding] = {};
  form = form.substr(0, kLongestSplit);
  return hash_padded(letters, std::unique_copy(form.begin(), form.end(), letters) - letters);
}

uint64_t prefix_key(std::string_view form, size_t size) {
  return mix(hash_literal("<*>"), hash_padded(form.data(), size));
}

std::span<const Token> tokenize(WordTokenizer& tokenizer, const Term& term, bool elision) {
  const size_t size =
      term.text.size() - (term.meaning.role == Role::kWildcard && !term.text.empty());
  return tokenizer.tokenize({term.text.data(), uint32_t(size), Encoding::kUtf8}, elision);
}

size_t count_tokens(const std::vector<Term>& terms, bool elision) {
  WordTokenizer tokenizer;
  size_t count = 0;
  for (const Term& term : terms) count += tokenize(tokenizer, term, elision).size();
  return count;
}

bool is_function_word(const Term& term) {
  return term.meaning.role != Role::kNone && term.meaning.role < Role::kWildcard;
}

// False for the "well" of "well-known" and the "Day" of "#GreatDay".
bool stands_alone(const char* raw, const Token& first, const Token& last) {
  const auto joins = [](const char* at, int step) {
    return is_alnum(*at) || (*at > ' ' && *at != '\'' && *at != '"' && is_alnum(at[step]));
  };
  return !first.is_word() || !(joins(raw + first.begin - 1, -1) || joins(raw + last.end, 1));
}

}  // namespace

Lexicon::Lexicon(const std::vector<Term>& terms, Matching matching)
    : matching_(std::move(matching)),
      meanings_(1),
      entries_(count_tokens(terms, matching_.elision) * (matching_.stems ? 2 : 1)),
      skeletons_(terms.size()),
      hashtag_words_(terms.size()),
      function_words_(std::ranges::count_if(terms, is_function_word)) {
  WordTokenizer tokenizer;
  for (const Term& term : terms | std::views::filter(is_function_word)) {
    const auto tokens = tokenize(tokenizer, term, matching_.elision);
    if (tokens.size() == 1) function_words_[tokens[0].hash] = true;
  }
  for (const Term& term : terms) {
    meanings_.push_back(term.meaning);
    const auto tokens = tokenize(tokenizer, term, matching_.elision);
    if (!tokens.empty() && tokens.size() <= kLongestPhrase)
      add(uint32_t(meanings_.size() - 1), tokenizer, tokens);
  }
  rewrites_keys_ = matching_.stems || wildcard_sizes_;
}

void Lexicon::add(uint32_t term, const WordTokenizer& tokenizer, std::span<const Token> tokens) {
  const Meaning& meaning = meanings_[term];
  // All mentions are one token, and so are all URLs.
  const auto is_nameless = [](const Token& it) {
    return it.kind == TokenKind::kMention || it.kind == TokenKind::kUrl;
  };
  if (std::ranges::any_of(tokens, is_nameless)) return;
  // "#good" and "goood" read as "good", and must not replace it.
  const bool is_variant = tokens[0].kind == TokenKind::kHashtag || tokens[0].flags & kElongated;
  if (is_variant && tokens.size() == 1) {
    if (const Entry* own = entries_.find(tokens[0].hash); own && own->term) return;
  }
  std::string joined;
  for (const Token& token : tokens) joined += tokenizer.form(token);
  // Short sentiment words are mostly slang, and hide by chance in longer words.
  if (joined.size() > 2 || meaning.valence == 0) hashtag_words_[hash_text(joined)] = term;
  if (meaning.role == Role::kFiller) return;
  if (tokens[0].kind >= TokenKind::kClauseEnd && tokens.size() == 1) return;

  uint64_t key = stem_key(tokenizer, tokens[0]);
  if (meaning.role == Role::kWildcard && tokens.size() == 1 && joined.size() < 64) {
    key = prefix_key(tokenizer.form(tokens[0]), joined.size());
    wildcard_sizes_ |= uint64_t{1} << joined.size();
  }
  // A phrase is known from its first two words on, since most start with a very common one.
  for (size_t next = 1; next < tokens.size(); ++next) {
    if (next > 1) entries_[key].starts_phrase = true;
    key = mix(key, stem_key(tokenizer, tokens[next]));
  }
  if (meaning.rated || !matching_.stems || !entries_[key].term) entries_[key].term = term;
  if (tokens.size() > 1 || meaning.role == Role::kWildcard) return;
  entries_[tokens[0].hash].term = term;  // a listed form wins over others of its stem
  uint32_t& stretched = skeletons_[skeleton(joined)];
  if (!is_variant || !stretched) stretched = term;
}

uint64_t Lexicon::stem_key(const WordTokenizer& tokenizer, const Token& token) const {
  if (!matching_.stems || !token.is_word() || function_words_.find(token.hash)) return token.hash;
  return mix(hash_literal("<stem>"), matching_.stems.hash_of(tokenizer.form(token), token.hash));
}

// The key of a word or its stem if that is a term, and else that of the longest wildcard that
// covers it.
uint64_t Lexicon::loose_key(const WordTokenizer& tokenizer, const Token& token) const {
  const uint64_t own = stem_key(tokenizer, token);
  if (!token.is_word()) return own;
  for (const uint64_t key : {token.hash, own}) {
    if (const Entry* entry = entries_.find(key); entry && entry->term) return key;
  }
  if (!wildcard_sizes_) return own;
  const std::string_view form = tokenizer.form(token);
  for (size_t size = std::min<size_t>(form.size(), 63); size; --size) {
    if (wildcard_sizes_ >> size & 1 && entries_.find(prefix_key(form, size)))
      return prefix_key(form, size);
  }
  return own;
}

std::span<const Cue> Lexicon::find_cues(const WordTokenizer& tokenizer,
                                        std::span<const Token> tokens, Buffer<Cue>& storage,
                                        Buffer<uint64_t>& keys) const {
  if (!rewrites_keys_) {
    const auto own = [&](size_t index, bool) { return tokens[index].hash; };
    return match(tokenizer, tokens, storage, own);
  }
  // A phrase is made of whole words, so each token has a key for phrases and one for itself.
  uint64_t* pairs = keys.reserve(2 * tokens.size() + 1);
  for (size_t index = 0; index < tokens.size(); ++index) {
    pairs[2 * index] = stem_key(tokenizer, tokens[index]);
    pairs[2 * index + 1] = loose_key(tokenizer, tokens[index]);
  }
  return match(tokenizer, tokens, storage,
               [&](size_t index, bool loose) { return pairs[2 * index + loose]; });
}

template <class KeyAt>
std::span<const Cue> Lexicon::match(const WordTokenizer& tokenizer, std::span<const Token> tokens,
                                    Buffer<Cue>& storage, const KeyAt& key_at) const {
  size_t count = 0;
  uint32_t resume = 0;
  for (uint32_t base = 0; base < tokens.size(); base += 64) {
    // Marking the candidates first keeps an unpredictable branch out of the loop over all tokens.
    uint64_t words = 0, phrases = 0, others = 0;
    const size_t block_end = std::min<size_t>(base + 64, tokens.size());
    uint64_t next = block_end < tokens.size() ? key_at(block_end, false) : 0;
    for (size_t index = block_end; index-- > base;) {
      const Token& token = tokens[index];
      words = 2 * words + entries_.may_hold(key_at(index, true));
      phrases = 2 * phrases + entries_.may_hold(mix(key_at(index, false), next));
      others = 2 * others + ((token.kind >= TokenKind::kClauseEnd) |
                             (token.kind == TokenKind::kHashtag) | bool(token.flags & kElongated));
      next = key_at(index, false);
    }
    for (uint64_t left = words; left; left &= left - 1)
      entries_.prefetch(key_at(base + std::countr_zero(left), true));
    Cue* const cues = storage.reserve(count + 64 * kLongestSplit, count);
    Cue* out = cues + count;
    for (uint64_t left = words | phrases | others; left; left &= left - 1) {
      const uint32_t first = base + std::countr_zero(left);
      if (first < resume) continue;
      const Token& token = tokens[first];
      const bool is_boundary = token.kind >= TokenKind::kClauseEnd;
      uint32_t term = 0;
      if (phrases >> (first - base) & 1) [[unlikely]] {
        uint64_t key = key_at(first, false);
        for (uint32_t end = first + 1; end < tokens.size();) {
          const Entry* entry = entries_.find(key = mix(key, key_at(end++, false)));
          if (entry && entry->term) term = entry->term, resume = end;
          if (!entry || !entry->starts_phrase) break;
        }
      }
      if (!term && words >> (first - base) & 1) {
        const Entry* entry = entries_.find(key_at(first, true));
        term = entry ? entry->term : 0, resume = first + 1;
      }
      if (matching_.literal) [[unlikely]] {
        if (term && ((token.flags & kElongated) ||
                     !stands_alone(tokenizer.raw(), token, tokens[resume - 1])))
          continue;
      } else if (!term && token.flags & kElongated) {
        term = find_stretched(tokenizer.form(token)), resume = first + 1;
      }
      if (term | is_boundary) {
        __builtin_prefetch(&meanings_[term]);
        *out++ = {first, term ? resume : first + 1, term};
      } else if (token.kind == TokenKind::kHashtag && !matching_.literal &&
                 (token.flags & (kCapitalized | kAllCapitals)) != kCapitalized) {
        out = split_hashtag(tokenizer.form(token), first, out);
      }
    }
    count = out - cues;
  }
  return {storage.data(), count};
}

uint32_t Lexicon::find_stretched(std::string_view form) const {
  const uint32_t* term = skeletons_.find(skeleton(form));
  return term ? *term : 0;
}

// Into the fewest known words. A tag that they do not cover whole is left alone.
Cue* Lexicon::split_hashtag(std::string_view form, uint32_t token, Cue* cues) const {
  if (form.size() > kLongestSplit) return cues;
  struct Step {
    uint8_t words, from;
    uint32_t term;
  } best[kLongestSplit + 1];
  std::fill_n(best, form.size() + 1, Step{});
  for (size_t from = 0; from < form.size(); ++from) {
    if (from && !best[from].term) continue;
    for (size_t to = from + 1; to <= std::min(form.size(), from + 16); ++to) {
      const uint32_t* term = hashtag_words_.find(hash_bytes(load_bytes(&form[from], to - from)));
      if (term && (!best[to].term || best[from].words + 1 < best[to].words))
        best[to] = {uint8_t(best[from].words + 1), uint8_t(from), *term};
    }
  }
  const size_t words = best[form.size()].words;
  for (size_t word = words, to = form.size(); word--; to = best[to].from)
    cues[word] = {token, token + 1, best[to].term};
  return cues + words;
}

}  // namespace valent
