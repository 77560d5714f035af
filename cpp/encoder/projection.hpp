#pragma once

#include "encoder/weights.hpp"

namespace valent {

// A task's head over an encoder's states: float layers with a ReLU between them. Like the encoder,
// it gives a row the same result whatever its neighbours.
class Projection {
 public:
  // The layers' arrays must outlive it.
  Projection(std::vector<Linear> layers, size_t outputs);

  size_t inputs() const { return layers_.front().inputs; }
  size_t outputs() const { return outputs_; }
  void run(const float* states, size_t rows, float* out) const;

 private:
  std::vector<Linear> layers_;
  size_t outputs_;
};

}  // namespace valent
