#pragma once

#include "encoder/weights.hpp"

namespace valent {

// Sequences of ids, end to end. Each has between 1 and `longest` valid ids.
struct Sequences {
  const uint32_t* ids;
  std::span<const int64_t> offsets;  // one more than there are sequences

  size_t size() const { return offsets.size() - 1; }
  size_t tokens() const { return size_t(offsets.back() - offsets.front()); }
  size_t start(size_t index) const { return size_t(offsets[index] - offsets.front()); }
  size_t length(size_t index) const { return size_t(offsets[index + 1] - offsets[index]); }
  Sequences slice(size_t first, size_t end) const {
    return {ids, offsets.subspan(first, end - first + 1)};
  }
};

enum class Output {
  kPerSequence,  // `classes` values
  kPerToken,     // `hidden` values: the states that enter the last layer
};

// One pass over a few hundred tokens, with each step shared among `threads`. Every number is
// computed from its own sequence in a fixed order, so neither neighbours nor threads change it.
void run_pass(const EncoderWeights& weights, Sequences sequences, int threads, Output output,
              float* out);

}  // namespace valent
