#include "wordpiece/social.hpp"

#include <cmath>

#include "text/hash.hpp"
#include "text/patterns.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace valent {
namespace {

constexpr size_t kLongestTidied = 40;
constexpr size_t kLongestRun = 3;  // of one emoji or punctuation mark

// Bit i of `doubled` keeps two letters of the i-th run of three or more, and else one.
std::string shortened(std::string_view word, unsigned doubled) {
  std::string out;
  for (size_t at = 0; at < word.size();) {
    const size_t run = std::min(word.find_first_not_of(word[at], at), word.size()) - at;
    const bool stretched = run > 2 && is_lower(word[at]);
    out.append(stretched ? 1 + (doubled & 1) : run, word[at]);
    doubled >>= stretched;
    at += run;
  }
  return out.append(kHashPadding, ' ');
}

// BERT's ids rise with rarity, so the lowest id is the likeliest word.
void add_unstretched(std::string_view word, const Vocabulary& vocabulary, std::string& out) {
  std::string best = shortened(word, ~0u);
  const auto bare = [](const std::string& padded) {
    return std::string_view(padded).substr(0, padded.size() - kHashPadding);
  };
  if (bare(best) == word || vocabulary.find(word)) return void(out += word);
  uint32_t best_id = ~0u;
  for (unsigned doubled = 0; doubled < 4; ++doubled) {
    const std::string candidate = shortened(word, doubled);
    const uint32_t* id = vocabulary.find(bare(candidate));
    if (id && *id < best_id) best = candidate, best_id = *id;
  }
  out += bare(best);
}

// The likeliest sequence of whole words, taking a word's cost from its id as Zipf's law suggests.
void add_hashtag(std::string_view tag, const Vocabulary& vocabulary, std::string& out) {
  float costs[kLongestTidied + 1];
  size_t ends[kLongestTidied + 1];
  costs[tag.size()] = 0;
  for (size_t from = tag.size(); from--;) {
    costs[from] = INFINITY, ends[from] = tag.size();
    for (size_t to = from + 1; to <= tag.size(); ++to) {
      const uint32_t* id = vocabulary.find(tag.substr(from, to - from));
      if (!id || (to == from + 1 && tag[from] != 'a' && tag[from] != 'i' && !is_digit(tag[from])))
        continue;
      constexpr uint32_t kFirstWordId = 1990;
      const float cost =
          float(4 + std::bit_width(std::max(*id, kFirstWordId + 16) - kFirstWordId)) + costs[to];
      if (cost < costs[from]) costs[from] = cost, ends[from] = to;
    }
  }
  // A split into scraps is a name or an acronym, which WordPiece handles better.
  if (!(costs[0] <= 12 + 4.0f * float(tag.size()))) return void(out += tag);
  for (size_t from = 0; from < tag.size(); from = ends[from])
    (out += ' ') += tag.substr(from, ends[from] - from);
}

}  // namespace

void tidy_social_text(const Scanner& text, const Vocabulary& vocabulary, std::string& out) {
  out.clear();
  const char *at = text.lower(), *const end = at + text.size();
  char32_t previous = 0;
  for (size_t run = 0; at < end;) {
    if (const uint32_t size = match_url(at) + match_mention(at) + match_line_break_tag(at)) {
      out += ' ', at += size;
      continue;
    }
    if (is_alnum(*at)) {
      const std::string_view word(at, std::find_if_not(at, end, is_alnum));
      if (word.size() > kLongestTidied) {
        out += word;
      } else {
        at[-1] == '#' ? add_hashtag(word, vocabulary, out) : add_unstretched(word, vocabulary, out);
      }
      at += word.size(), previous = 0;
      continue;
    }
    const auto [code, size] = decode_utf8(at);
    const std::string_view character(at, size);
    at += size;
    const CharClass kind = char_info(code).kind();
    if (kind == CharClass::kInvisible) continue;
    if (kind == CharClass::kSpace) {
      out += ' ';
      continue;
    }
    run = code == previous ? run + 1 : 1;
    previous = code;
    if (run > kLongestRun) continue;
    if (kind == CharClass::kEmoji) {
      ((out += ' ') += character) += ' ';
    } else if (kind == CharClass::kApostrophe) {
      out += '\'';
    } else if (code - U'“' < 3) {
      out += '"';
    } else if (code == U'…') {
      out += "...";
    } else if (code == '&' && !std::memcmp(at, "amp;", 4)) {
      out += '&', at += 4;
    } else {
      out += character;
    }
  }
}

}  // namespace valent
