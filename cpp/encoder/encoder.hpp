#pragma once

#include "encoder/pass.hpp"
#include "runtime/buffer.hpp"

namespace valent {

class Encoder {
 public:
  // Checks that the shapes agree, and copies the matrices into one block in the order of their
  // use. The other arrays must outlive the encoder.
  explicit Encoder(EncoderWeights weights);

  size_t width(Output output) const {
    return output == Output::kPerToken ? weights_.hidden : weights_.classes;
  }

  void run(Sequences sequences, int threads, Output output, float* out) const;

 private:
  EncoderWeights weights_;
  Buffer<char> matrices_;
};

}  // namespace valent
