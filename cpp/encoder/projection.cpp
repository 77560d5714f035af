#include "encoder/projection.hpp"

#include <stdexcept>

#include "runtime/buffer.hpp"
#include "runtime/isa.hpp"

namespace valent {
namespace {

constexpr size_t kRowsAtOnce = 96;

struct Scratch {
  Buffer<float> activations[2];
};

}  // namespace

Projection::Projection(std::vector<Linear> layers, size_t outputs)
    : layers_(std::move(layers)), outputs_(outputs) {
  bool fits = !layers_.empty() && outputs <= layers_.back().outputs;
  for (size_t index = 0; index < layers_.size(); ++index) {
    const Linear& layer = layers_[index];
    fits &= !layer.is_int8() && layer.inputs && layer.outputs;
    fits &= !index || layer.inputs == layers_[index - 1].outputs;
  }
  if (!fits) throw std::invalid_argument("the head's layers have the wrong shapes");
}

void Projection::run(const float* states, size_t rows, float* out) const {
  Scratch& scratch = per_thread<Scratch>();
  for (size_t first = 0; first < rows; first += kRowsAtOnce) {
    const size_t count = std::min(kRowsAtOnce, rows - first);
    const float* in = states + first * inputs();
    for (size_t index = 0; index < layers_.size(); ++index) {
      const Linear& layer = layers_[index];
      float* next = scratch.activations[index % 2].reserve(count * layer.outputs);
      kernels().multiply_float({in, layer.inputs, nullptr, layer.weights, nullptr, nullptr,
                                layer.bias, next, layer.outputs, count, layer.inputs,
                                layer.panels(), Epilogue::kStore, layer.weights});
      if (index + 1 < layers_.size()) {
        for (float& value : std::span(next, count * layer.outputs)) value = std::max(value, 0.0f);
      }
      in = next;
    }
    for (size_t row = 0; row < count; ++row)
      std::copy_n(in + row * layers_.back().outputs, outputs_, out + (first + row) * outputs_);
  }
}

}  // namespace valent
