#pragma once

#include "features/extractor.hpp"
#include "text/ragged.hpp"

namespace valent {

// CSR rows: sorted distinct buckets, and the bits of their float counts. `normalize` gives each
// row a Euclidean length of 1.
Ragged<2> count_features(const FeatureExtractor& extractor, Column column, bool normalize,
                         int threads);

}  // namespace valent
