#pragma once

#include "encoder/pass.hpp"
#include "runtime/buffer.hpp"

namespace valent {

class Encoder {
 public:
  // Checks that the shapes agree, and copies the matrices into one block in the order of their
  // use. The other arrays must outlive the encoder.
  explicit Encoder(EncoderWeights weights);

  size_t classes() const { return weights_.classes; }

  // Writes a row of logits for each sequence.
  void run(Sequences sequences, int threads, float* logits) const;

 private:
  EncoderWeights weights_;
  Buffer<char> matrices_;
};

}  // namespace valent
