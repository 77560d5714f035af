// A greedy part-of-speech tagger over hashed features. Saved taggers depend on every hash here.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/buffer.hpp"

namespace valent {

class Tagger {
 public:
  static constexpr size_t kBuckets = 1 << 16, kMostTags = 32, kFeatures = 24;
  using Features = std::array<uint32_t, kFeatures>;
  using Words = std::span<const std::string_view>;  // UTF-8, as written

  // A row of weights for each bucket.
  Tagger(std::span<const int8_t> weights, size_t tags);

  void tag(Words words, uint8_t* tags) const;

  // What `tag` would look up for each word, had it given these tags. For training.
  static void features(Words words, const uint8_t* tags, Features* out);

 private:
  size_t tags_;
  Buffer<int8_t> weights_;  // rows of kMostTags
};

}  // namespace valent
