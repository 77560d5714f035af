#include "features/linear.hpp"

#include <cmath>
#include <stdexcept>

namespace valent {

LinearScorer::LinearScorer(const FeatureExtractor& extractor, Weights weights, Head head)
    : extractor_(extractor),
      weights_(std::move(weights)),
      head_(std::move(head)),
      stride_((outputs() + 3) / 4 * 4) {
  const size_t buckets = extractor.buckets();
  if (!outputs() || weights_.table.size() != buckets * outputs() || head_.classes != outputs()) {
    throw std::invalid_argument("the weights do not match the features and labels");
  }
  std::fill_n(table_.reserve(buckets * stride_), buckets * stride_, 0);
  for (size_t bucket = 0; bucket < buckets; ++bucket) {
    std::copy_n(&weights_.table[bucket * outputs()], outputs(), &table_[bucket * stride_]);
  }
  weights_.table = {};
}

Verdict LinearScorer::score(const Text& text, float* probabilities) const {
  const std::span<float> out(probabilities, weights_.bias.size());
  const auto features = extractor_.extract(text);
  if (features.empty() && text.blank()) return head_.blank(out);
  const float scale = weights_.scale / std::sqrt(float(std::max<size_t>(features.size(), 1)));
  for (size_t first = 0; first < out.size(); first += 4) {
    int64_t sums[4] = {};
    for (const uint32_t bucket : features) {
      for (size_t i = 0; i < 4; ++i) sums[i] += table_[bucket * stride_ + first + i];
    }
    for (size_t i = first; i < std::min(first + 4, out.size()); ++i)
      out[i] = float(sums[i - first]) * scale + weights_.bias[i];
  }
  head_.activate(out);
  return head_.verdict(out);
}

}  // namespace valent
