// Host-side batching for every backend: windows over long texts, and batches of similar length.
#pragma once

#include "encoder/pass.hpp"
#include "scoring/head.hpp"
#include "text/ragged.hpp"

namespace valent {

struct Windows {
  Ragged<1> sequences;
  std::vector<int64_t> owners;  // the sequence that each window was cut from
};

// Cuts each sequence into the fewest windows of equal size that fit `longest`. Every window repeats
// its sequence's first `prefix` and last `suffix` ids. An empty sequence gets none.
Windows cut_windows(Sequences sequences, size_t longest, size_t prefix, size_t suffix);

// A text's probabilities are the mean of its windows', weighted by their lengths.
struct ScoredWindows {
  std::span<const int64_t> offsets, owners;
  const float* logits;
};
void pool_windows(Column column, const ScoredWindows& windows, const Head& head, const Scores& out);

// The shape of a batch whose shape must not vary. Dummy sequences fill what real ones leave.
struct Bucket {
  size_t tokens, sequences, longest;
};

// How many sequences of these lengths fit, leaving a rest that dummies can fill exactly.
size_t fit_bucket(std::span<const int64_t> lengths, const Bucket& bucket);

// The inputs of a packed graph. Each points to as many items as its comment says.
struct PackedBatch {
  int32_t *ids, *positions;  // tokens
  int32_t* starts;           // sequences + 1
  // sequences * longest: each token's place in the padded layout, and then the padding's places
  int32_t* token_offsets;
};

void pack_batch(Sequences sequences, std::span<const int64_t> chosen, const Bucket& bucket,
                const PackedBatch& out);

}  // namespace valent
