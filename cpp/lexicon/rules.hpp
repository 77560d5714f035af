// A method of scoring, as data. docs/lexicon.md says what each setting does.
#pragma once

namespace valent {

enum class Negation { kSoftShift, kShift, kScale };
enum class Pooling { kDamped, kMean, kStrongest };

struct Rules {
  Negation negation;
  float negation_shift, negated_positive, negated_negative;
  float negation_reach, negation_lookback;
  bool additive;  // a factor f adds 4(f - 1) to a magnitude, and does not multiply it
  float negative_weight;
  bool damps_repeats;
  float names, capitals, elongation, exclamation, question;
  float before_contrast, after_contrast, concession, irrealis;
  Pooling pooling;
  float unit;      // of the mean that is reported, in valences
  float softness;  // 0 makes the score linear, and caps each opinion at 4
  float neutral_below, neutral_above;
};

}  // namespace valent
