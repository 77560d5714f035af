#include "features/matrix.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace valent {
namespace {

// Sorts into `sorted`, and uses `values` as scratch.
void radix_sort(std::span<uint32_t> values, uint32_t* sorted) {
  uint32_t starts[3][256] = {};
  for (const uint32_t value : values) {
    for (int digit = 0; digit < 3; ++digit) ++starts[digit][value >> 8 * digit & 255];
  }
  uint32_t *from = values.data(), *to = sorted;
  for (int digit = 0; digit < 3; ++digit, std::swap(from, to)) {
    std::exclusive_scan(starts[digit], starts[digit] + 256, starts[digit], 0u);
    for (const uint32_t value : std::span(from, values.size()))
      to[starts[digit][value >> 8 * digit & 255]++] = value;
  }
}

void append_row(std::span<uint32_t> features, bool normalize, Ragged<2>& out) {
  if (features.empty()) return;
  out.make_room(features.size() + 16);
  uint32_t *buckets = out.items[0].data() + out.size, *counts = out.items[1].data() + out.size;
  if (features.size() <= kMostRankSorted) {
    kernels().sort_few(features.data(), features.size(), buckets);
  } else {
    radix_sort(features, buckets);
  }

  size_t last = 0;
  uint32_t count = 0, previous = buckets[0];
  uint64_t squares = 0;
  for (const uint32_t bucket : std::span(buckets, features.size())) {
    const uint32_t repeats = bucket == previous;
    last += 1 - repeats;
    count = (count & -repeats) + 1;
    squares += 2 * count - 1;
    buckets[last] = previous = bucket;
    counts[last] = count;
  }
  const float scale = normalize ? 1 / std::sqrt(float(squares)) : 1;
  for (size_t i = 0; i <= last; ++i)
    counts[i] = std::bit_cast<uint32_t>(float(int32_t(counts[i])) * scale);
  out.size += last + 1;
}

}  // namespace

Ragged<2> count_features(const FeatureExtractor& extractor, Column column, bool normalize,
                         int threads) {
  return build_ragged<2>(column, threads, [&] {
    return [&](const Text& text, Ragged<2>& out) {
      append_row(extractor.extract(text), normalize, out);
    };
  });
}

}  // namespace valent
