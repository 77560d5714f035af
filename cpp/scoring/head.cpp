#include "scoring/head.hpp"

#include <cmath>
#include <numeric>

namespace valent {

void Head::activate(std::span<float> logits) const {
  if (kind == Kind::kDimensions) {
    for (float& value : logits) value = std::clamp(value, -1.0f, 1.0f);
    return;
  }
  if (kind == Kind::kMultiLabel) {
    for (float& value : logits) value = 1 / (1 + std::exp(-value));
    return;
  }
  const float largest = std::ranges::max(logits);
  float total = 0;
  for (float& value : logits) total += value = std::exp(value - largest);
  for (float& value : logits) value /= total;
}

Verdict Head::verdict(std::span<const float> probabilities) const {
  if (kind == Kind::kDimensions) return {-1, probabilities[0]};
  const auto best = std::ranges::max_element(probabilities);
  const float score = class_scores.empty()
                          ? *best
                          : std::inner_product(class_scores.begin(), class_scores.end(),
                                               probabilities.begin(), 0.0f);
  return {int32_t(best - probabilities.begin()), std::clamp(score, -1.0f, 1.0f)};
}

Verdict Head::blank(std::span<float> probabilities) const {
  std::ranges::fill(probabilities,
                    neutral < 0 && kind == Kind::kOneClass ? 1.0f / float(classes) : 0.0f);
  if (neutral >= 0) probabilities[neutral] = 1;
  return {neutral, 0};
}

}  // namespace valent
