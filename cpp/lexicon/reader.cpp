#include "lexicon/reader.hpp"

#include <cmath>
#include <unordered_map>

#include "text/hash.hpp"
#include "text/utf8.hpp"

namespace valent {
namespace {

// Words between a cue and the opinion that it acts on.
constexpr uint32_t kModifierReach = 1, kShifterReach = 2;
constexpr float kStrongestModifier = 3;

// Negation moves a valence toward the other side: "not excellent" is mild where "not good" is a
// complaint, and "not terrible" is faint praise. A weak word cannot land further than it started.
float softly_shifted(float valence, float shift) {
  if (valence < 0) return std::clamp(valence + shift, 0.1f, std::max(0.1f, -valence / 2.5f));
  return -std::min(std::max(shift - valence, shift / 4), valence + shift / 8);
}

bool is_title_case(const Token& token) {
  return token.kind == TokenKind::kWord &&
         (token.flags & (kCapitalized | kAllCapitals)) == kCapitalized;
}

float weighed(float value, float factor, const Rules& rules) {
  if (!rules.additive || value == 0) return value * factor;
  return std::copysign(std::max(0.0f, std::abs(value) + 4 * (factor - 1)), value);
}

}  // namespace

void Reader::read(const Text& text, const Lexicon& lexicon, const Rules& rules) {
  if (tokens_.size() > 1 << 20) *this = {};  // one outsize text must not keep its memory
  lexicon_ = &lexicon, rules_ = &rules;
  tokens_ = tokenizer_.tokenize(text, lexicon.matching().elision);
  cues_ = lexicon.find_cues(tokenizer_, tokens_, cue_storage_, keys_);
  opinions_.clear();
  scopes_.clear();
  clause_ = {};
  sentence_start_ = contrast_start_ = 0, after_contrast_ = false;

  for (size_t index = 0; index < cues_.size(); ++index) {
    const Cue& cue = cues_[index];
    const Token& token = tokens_[cue.first];
    if (token.kind >= TokenKind::kEmoticon) end_clause(cue.first);
    if (!cue.term) {
      if (token.kind == TokenKind::kSentenceEnd) end_sentence(token);
      continue;
    }
    const Meaning& meaning = lexicon[cue.term];
    // A tag comments on the sentence before it, and is no part of it.
    if (clause_.in_scope && token.kind == TokenKind::kHashtag && meaning.rated &&
        clause_.negator.end < cue.first &&
        tokens_[clause_.negator.end - 1].kind != TokenKind::kHashtag) {
      end_scope(cue.first);
    }
    if (play_role(index, meaning.role) && meaning.rated) add_opinion(cue);
  }
  end_scope(static_cast<uint32_t>(tokens_.size()));
  stress_capitals();
  if (rules.damps_repeats) damp_repeats();
}

bool Reader::play_role(size_t index, Role role) {
  const Cue& cue = cues_[index];
  switch (role) {
    case Role::kNegator:
      if (!clause_.in_scope) scopes_.push_back({cue.end, cue.end});
      clause_.in_scope = clause_.negates = true;
      clause_.negator = {cue.first, cue.end};
      return false;
    case Role::kShifter:
      if (!leads_to_opinion(index, kShifterReach)) return true;
      clause_.negates = !clause_.negates;  // "never fails to impress"
      clause_.negator = {cue.first, cue.end};
      return false;
    case Role::kModifier:
      if (!leads_to_opinion(index, kModifierReach)) return true;
      if (lexicon_->matching().literal) clause_.degree = 1;  // only the nearest one counts
      clause_.degree = std::min(clause_.degree * (*lexicon_)[cue.term].factor, kStrongestModifier);
      clause_.modifiers = {clause_.modifiers.empty() ? cue.first : clause_.modifiers.first,
                           cue.end};
      return false;
    case Role::kContrast:
      end_clause(cue.first);
      stress_from(contrast_start_,
                  rules_->before_contrast / (after_contrast_ ? rules_->after_contrast : 1),
                  kBeforeContrast);
      contrast_start_ = opinions_.size(), after_contrast_ = true;
      return false;
    case Role::kConcession:
      end_clause(cue.first);
      clause_.weight = rules_->concession, clause_.effects = kConceded;
      return false;
    case Role::kIrrealis:
      clause_.weight = std::min(clause_.weight, rules_->irrealis), clause_.effects |= kUnreal;
      return true;
    case Role::kBoundary:
      end_scope(cue.first);
      return false;
    case Role::kLink:
      return clause_.negates = false;
    case Role::kName:
      return !is_title_case(tokens_[cue.first]);
    case Role::kAlternative:
      clause_.negates = clause_.in_scope;
      return false;
    default:
      return true;
  }
}

// "We went to Best Buy", but no headline in which every word has a capital.
bool Reader::looks_like_a_name(const Cue& cue) const {
  if (!is_title_case(tokens_[cue.first])) return false;
  for (uint32_t at = cue.first;
       at-- && cue.first - at <= 2 && tokens_[at].kind == TokenKind::kWord;) {
    if (!(tokens_[at].flags & (kCapitalized | kAllCapitals))) return true;
  }
  return false;
}

void Reader::end_clause(uint32_t at) {
  end_scope(at);
  clause_ = {.start = at};
}

void Reader::end_sentence(const Token& stop) {
  const bool exclaims = stop.hash == hash_literal("!") || stop.hash == hash_literal("!!");
  if (exclaims && lexicon_->matching().literal) {  // each mark stresses the last opinion
    if (!opinions_.empty())
      stress(opinions_.back(),
             std::pow(rules_->exclamation, float(std::min(stop.end - stop.begin, 20u))),
             kExclaimed);
  } else if (exclaims) {
    const bool twice = stop.hash == hash_literal("!!") && !rules_->additive;
    stress_from(sentence_start_, rules_->exclamation * (twice ? rules_->exclamation : 1),
                kExclaimed);
  } else if (stop.hash == hash_literal("?")) {
    stress_from(sentence_start_, rules_->question, kAsked);
  }
  sentence_start_ = contrast_start_ = opinions_.size(), after_contrast_ = false;
}

void Reader::end_scope(uint32_t at) {
  if (!clause_.in_scope) return void(clause_.negates = false);
  scopes_.back().end = std::max(at, scopes_.back().first);
  // In "gefällt mir nicht" the negator follows its opinion.
  if (clause_.negates && rules_->negation_lookback > 0 && !opinions_.empty()) {
    Opinion& last = opinions_.back();
    if (!last.negated() && last.first >= clause_.start && last.end <= clause_.negator.first &&
        float(clause_.negator.first - last.end) < rules_->negation_lookback) {
      last.negator = clause_.negator;
      last.value = negate(last);
    }
  }
  clause_.in_scope = clause_.negates = false;
}

void Reader::add_opinion(const Cue& cue) {
  const Meaning& meaning = (*lexicon_)[cue.term];
  Opinion& opinion = opinions_.emplace_back();
  opinion = {cue.first, cue.end, cue.term, 0, clause_.degree, {}, clause_.modifiers, 0};
  if (clause_.negates && float(cue.end) - float(clause_.negator.end) <= rules_->negation_reach &&
      (!lexicon_->matching().literal ||
       only_short_words(clause_.negator.end,
                        clause_.modifiers.empty()
                            ? cue.first
                            : std::max(clause_.modifiers.first, clause_.negator.end),
                        1))) {
    opinion.negator = clause_.negator;
    // "Not very good" is milder than "not good".
    if (rules_->negation == Negation::kScale && !rules_->additive &&
        clause_.negator.end <= clause_.modifiers.first && opinion.degree > 0)
      opinion.degree = 1 / opinion.degree;
  }
  opinion.value = weighed(meaning.valence, opinion.degree, *rules_);
  if (opinion.negated()) opinion.value = negate(opinion);
  opinion.value *= opinion.value < 0 ? rules_->negative_weight : 1;
  if (tokens_[cue.first].flags & kElongated) stress(opinion, rules_->elongation, kStretched);
  if (looks_like_a_name(cue)) stress(opinion, rules_->names, kNamed);
  if (after_contrast_) stress(opinion, rules_->after_contrast, kAfterContrast);
  // "Could have been better" sets the mood of what follows, and is itself a verdict.
  if (clause_.effects && meaning.role != Role::kIrrealis)
    stress(opinion, clause_.weight, Effect(clause_.effects));
  clause_.negates = false;
  clause_.degree = 1, clause_.modifiers = {};
}

float Reader::negate(const Opinion& opinion) const {
  const float own = (*lexicon_)[opinion.term].negated, value = opinion.value;
  if (rules_->negation == Negation::kScale)
    return value * (value > 0 ? rules_->negated_positive : rules_->negated_negative);
  if (rules_->negation == Negation::kSoftShift && !std::isnan(own)) return own;
  if (value == 0) return 0;
  if (rules_->negation == Negation::kSoftShift)
    return softly_shifted(value, rules_->negation_shift);
  // A negated complaint is at most its own opposite.
  return value > 0 ? value - rules_->negation_shift
                   : std::min(value + rules_->negation_shift, -value);
}

void Reader::stress(Opinion& opinion, float factor, Effect effect) const {
  if (factor == 1) return;
  opinion.value = weighed(opinion.value, factor, *rules_);
  opinion.effects |= effect;
}

void Reader::stress_from(size_t first_opinion, float factor, Effect effect) {
  for (Opinion& opinion : std::span(opinions_).subspan(first_opinion))
    stress(opinion, factor, effect);
}

// Capitals stress a word only where the text around it has none.
void Reader::stress_capitals() {
  const auto is_shouted = [&](const Opinion& it) { return tokens_[it.first].flags & kAllCapitals; };
  const auto is_quiet = [&](const Token& token) {
    return token.kind == TokenKind::kWord && !(token.flags & kAllCapitals) &&
           token.end - token.begin > 1 && !is_digit(tokenizer_.form(token)[0]) &&
           tokenizer_.form(token)[0] != '\'';
  };
  if (std::ranges::none_of(opinions_, is_shouted) || std::ranges::none_of(tokens_, is_quiet))
    return;
  for (Opinion& opinion : opinions_) {
    if (is_shouted(opinion)) stress(opinion, rules_->capitals, kShouted);
  }
}

// The nth plain use of a term counts 1/n.
void Reader::damp_repeats() {
  if (opinions_.size() < 2) return;
  std::unordered_map<uint32_t, float> uses;
  for (Opinion& opinion : opinions_) {
    if (!opinion.negated() && opinion.modifiers.empty())
      stress(opinion, 1 / ++uses[opinion.term], kRepeated);
  }
}

// "Pretty" and "damn" modify an opinion that follows them, and otherwise are opinions themselves.
bool Reader::leads_to_opinion(size_t cue, uint32_t reach) const {
  const bool literal = lexicon_->matching().literal;
  for (size_t next = cue + 1; next < std::min(cues_.size(), cue + 5); ++next) {
    const Cue &before = cues_[next - 1], &after = cues_[next];
    if (literal ? !only_short_words(before.end, after.first, 2)
                : after.first > before.end + reach || !tokens_[after.first].is_word())
      break;
    const Meaning& meaning = (*lexicon_)[after.term];
    if (meaning.rated) return true;
    if (meaning.role != Role::kModifier && !literal) break;
  }
  return false;
}

bool Reader::only_short_words(uint32_t first, uint32_t end, uint32_t longest) const {
  for (; first < end; ++first) {
    if (tokens_[first].end - tokens_[first].begin > longest) return false;
  }
  return true;
}

}  // namespace valent
