#include "lexicon/reader.hpp"

#include "text/hash.hpp"
#include "text/utf8.hpp"

namespace valent {
namespace {

constexpr uint32_t kModifierReach = 1;  // words between a modifier and its opinion
constexpr float kStrongestModifier = 2;

// Negation moves a valence toward the other side: "not excellent" is mild where "not good" is a
// complaint, and "not terrible" is faint praise. A weak word cannot land further than it started.
float negated(float valence, float shift) {
  if (valence < 0) return std::clamp(valence + shift, 0.1f, std::max(0.1f, -valence / 2.5f));
  return -std::min(std::max(shift - valence, shift / 4), valence + shift / 8);
}

float stress_of(const Token& stop, const Rules& rules) {
  switch (stop.hash) {
    case hash_literal("!"):
      return rules.exclamation;
    case hash_literal("!!"):
      return rules.exclamation * rules.exclamation;
    case hash_literal("?"):
      return rules.question;
    default:
      return 1;
  }
}

}  // namespace

void Reader::read(const Text& text, const Lexicon& lexicon, const Rules& rules) {
  if (tokens_.size() > 1 << 20) *this = {};  // one outsize text must not keep its memory
  tokens_ = tokenizer_.tokenize(text);
  cues_ = lexicon.find_cues(tokenizer_, tokens_, cue_storage_);
  opinions_.clear();
  scopes_.clear();

  Clause clause;
  size_t sentence_start = 0, contrast_start = 0;  // opinions
  float contrast = 1;
  for (size_t index = 0; index < cues_.size(); ++index) {
    const Cue& cue = cues_[index];
    const Token& token = tokens_[cue.first];
    if (token.kind >= TokenKind::kEmoticon) {
      end_scope(clause, cue.first);
      clause = {};
    }
    if (token.kind == TokenKind::kSentenceEnd) {
      scale_from(sentence_start, stress_of(token, rules));
      sentence_start = contrast_start = opinions_.size();
      contrast = 1;
    }
    // A tag comments on the sentence before it, and is no part of it.
    if (token.kind == TokenKind::kHashtag && clause.in_scope && cue.meaning.valence != 0 &&
        clause.negator_end < cue.first &&
        tokens_[clause.negator_end - 1].kind != TokenKind::kHashtag) {
      end_scope(clause, cue.first);
    }
    switch (cue.meaning.role) {
      case Role::kNegator:
        if (!clause.in_scope) scopes_.push_back({cue.end, cue.end});
        clause.in_scope = clause.negates = true;
        clause.negator_end = cue.end;
        continue;
      case Role::kModifier:
        if (!modifies_next(index)) break;
        clause.modifier = std::min(clause.modifier * cue.meaning.factor, kStrongestModifier);
        continue;
      case Role::kContrast:
        end_scope(clause, cue.first);
        scale_from(contrast_start, rules.before_contrast / contrast);
        contrast_start = opinions_.size();
        contrast = rules.after_contrast;
        clause = {};
        continue;
      case Role::kConcession:
        end_scope(clause, cue.first);
        clause = {.weight = rules.concession};
        continue;
      case Role::kIrrealis:
        clause.weight = std::min(clause.weight, rules.irrealis);
        break;
      case Role::kBoundary:
        end_scope(clause, cue.first);
        continue;
      case Role::kAlternative:
        clause.negates = clause.in_scope;
        continue;
      default:
        break;
    }
    if (cue.meaning.valence != 0) add_opinion(cue, clause, contrast, rules);
  }
  end_scope(clause, static_cast<uint32_t>(tokens_.size()));

  // Capitals stress a word only where the text around it has none.
  int all_shouted = -1;
  for (Opinion& opinion : opinions_) {
    const Token& token = tokens_[opinion.first];
    if (!(token.flags & kAllCapitals)) continue;
    if (all_shouted < 0) all_shouted = shouted();
    if (!all_shouted) opinion.value *= rules.capitals;
  }
}

void Reader::end_scope(Clause& clause, uint32_t at) {
  if (clause.in_scope) scopes_.back().end = std::max(at, scopes_.back().first);
  clause.in_scope = clause.negates = false;
}

void Reader::add_opinion(const Cue& cue, Clause& clause, float weight, const Rules& rules) {
  const bool negates =
      clause.negates && float(cue.end) - float(clause.negator_end) <= rules.negation_reach;
  float value = cue.meaning.valence * clause.modifier;
  if (negates) value = negated(value, rules.negation_shift);
  if (value < 0) value *= rules.negative_weight;
  if (tokens_[cue.first].flags & kElongated) value *= rules.elongation;
  // "Could have been better" sets the mood of what follows, and is itself a verdict.
  if (cue.meaning.role != Role::kIrrealis) weight *= clause.weight;
  opinions_.push_back({cue.first, cue.end, value * weight, negates});
  clause.negates = false;
  clause.modifier = 1;
}

void Reader::scale_from(size_t first_opinion, float factor) {
  if (factor == 1) return;
  for (Opinion& opinion : std::span(opinions_).subspan(first_opinion)) opinion.value *= factor;
}

// "Pretty" and "damn" modify an opinion that follows them, and otherwise are opinions themselves.
bool Reader::modifies_next(size_t cue) const {
  for (size_t next = cue + 1; next < std::min(cues_.size(), cue + 5); ++next) {
    const Cue& after = cues_[next];
    if (after.first > cues_[next - 1].end + kModifierReach || !tokens_[after.first].is_word())
      break;
    if (after.meaning.valence != 0) return true;
    if (after.meaning.role != Role::kModifier) break;
  }
  return false;
}

bool Reader::shouted() const {
  return std::ranges::none_of(tokens_, [&](const Token& token) {
    return token.kind == TokenKind::kWord && !(token.flags & kAllCapitals) &&
           token.end - token.begin > 1 && !is_digit(tokenizer_.form(token)[0]) &&
           tokenizer_.form(token)[0] != '\'';
  });
}

}  // namespace valent
