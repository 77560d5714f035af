#pragma once

#include "scoring/scorer.hpp"

namespace valent {

// How a classifier's logits become probabilities, a label and a score.
struct Head {
  enum class Kind { kOneClass, kMultiLabel, kDimensions };

  size_t classes;
  Kind kind;
  // The score is their mean under the probabilities. Without them it is the label's probability.
  std::vector<float> class_scores;
  int32_t neutral;  // -1 for none

  void activate(std::span<float> logits) const;
  Verdict verdict(std::span<const float> probabilities) const;
  Verdict blank(std::span<float> probabilities) const;
};

}  // namespace valent
