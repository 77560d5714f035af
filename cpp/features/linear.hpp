#pragma once

#include "features/extractor.hpp"
#include "scoring/head.hpp"

namespace valent {

// A softmax over hashed features, summed as they are found. The sum is divided by the square root
// of their number, as a row of distinct features with unit length would be.
class LinearScorer : public Scorer {
 public:
  struct Weights {
    std::span<const int16_t> table;  // a row of classes for each bucket; copied
    float scale;
    std::vector<float> bias;
  };

  LinearScorer(const FeatureExtractor& extractor, Weights weights, Head head);

  size_t outputs() const override { return weights_.bias.size(); }
  Verdict score(const Text& text, float* probabilities) const override;

 private:
  FeatureExtractor extractor_;
  Weights weights_;
  Head head_;
  size_t stride_;  // classes, rounded up to the four that are added at once
  Buffer<int16_t> table_;
};

}  // namespace valent
