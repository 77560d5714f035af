// A BERT-family classifier as the native encoder runs it. python/valent/transformer/packing.py
// writes these arrays, and docs/architecture.md explains their arrangement.
#pragma once

#include <span>
#include <vector>

#include "kernels/kernels.hpp"

namespace valent {

// In int8 where it has scales, and else in float. See Product for the layouts.
struct Linear {
  size_t inputs, outputs;
  const void* weights;
  const float* scales;
  const int32_t* zero_points;
  const float* bias;
  std::span<const char> successor{};  // the weights that are used after these

  bool is_int8() const { return scales; }
  size_t panels() const { return outputs / kPanel; }
  size_t panel_bytes() const { return inputs * kPanel * (is_int8() ? 1 : sizeof(float)); }
  const char* panel(size_t index) const {
    return static_cast<const char*>(weights) + index * panel_bytes();
  }

  // Where a thread whose share starts at this panel will start in the next product.
  const char* same_share_of_successor(size_t index) const {
    return successor.data() + successor.size() * index / panels();
  }
};

struct Norm {
  const float *gain, *bias;
};

// A share of the feed-forward block, narrow enough for its activations to stay in cache.
struct FeedForwardPart {
  Linear up, down;
};

struct Layer {
  // For each slab of kPanel dimensions, a panel each of queries, keys and values. The last layer
  // has only its queries here.
  Linear projections;
  Linear output;
  Norm attention_norm;
  std::vector<FeedForwardPart> feed_forward;
  Norm final_norm;
};

// Without a pooler there is no classifier either, and the output is the first token's state.
enum class Pooler { kNone, kTanh, kRelu };

struct EncoderWeights {
  size_t hidden, head_size, classes;
  float epsilon;
  size_t vocabulary, longest;
  const float *words, *positions;  // the positions include the embedding of segment 0
  Norm embedding_norm;
  std::vector<Layer> layers;
  // The last layer's projections, slab by slab: keys transposed, to be applied to the one query
  // that counts, and values, to be applied after the tokens are averaged.
  std::vector<Linear> last_keys, last_values;
  Linear pooler, classifier;
  Pooler pooler_kind;
};

}  // namespace valent
