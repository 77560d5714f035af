// The plain reference of every kernel, and what runs on processors without a tuned one.
#include <algorithm>
#include <cmath>

#include "kernels/kernels.hpp"

namespace valent::portable {
namespace {

void scan(const char* text, size_t size, const ByteMasks& out) {
  char previous = ' ', before_previous = ' ';
  for (size_t at = 0; at < 64 * scanned_blocks(size); ++at) {
    const char byte = at < size ? text[at] : ' ';
    const bool upper = byte >= 'A' && byte <= 'Z', word = is_word_byte(byte);
    const char lower = upper ? char(byte | 0x20) : byte;
    const bool letter = lower >= 'a' && lower <= 'z', digit = byte >= '0' && byte <= '9';
    const auto set = [at](uint64_t* mask, bool value) {
      mask[at / 64] = (at % 64 ? mask[at / 64] : 0) | uint64_t{value} << at % 64;
    };
    out.raw[at] = byte;
    out.lower[at] = lower;
    set(out.word, word);
    set(out.starts, word ? !is_word_byte(previous) : byte != ' ' && byte != '\t' && byte != '\r');
    set(out.upper, upper);
    set(out.unusual, letter ? lower == previous && lower == before_previous : word && !digit);
    before_previous = previous;
    previous = lower;
  }
}

void sort_few(uint32_t* values, size_t count, uint32_t* sorted) {
  std::sort(sorted, std::copy_n(values, count, sorted));
}

float quantize(const float* row, size_t size, uint8_t* out, float* rotated) {
  std::copy_n(row, size, rotated);
  for (size_t gap = 1; gap < kPanel; gap *= 2) {
    for (size_t i = 0; i < size; ++i) {
      if (i & gap) continue;
      const float first = rotated[i], second = rotated[i + gap];
      rotated[i] = first + second;
      rotated[i + gap] = first - second;
    }
  }
  float largest = 1e-20f;
  for (size_t i = 0; i < size; ++i) largest = std::max(largest, std::abs(rotated[i]));
  const float factor = 127 / largest;
  for (size_t i = 0; i < size; ++i) out[i] = uint8_t(std::lrint(rotated[i] * factor) + 128);
  return largest / 127;
}

void finish(const Product& p, size_t row, size_t column, float value) {
  float& out = p.out[row * p.out_stride + column];
  value += p.bias[column];
  if (p.epilogue == Epilogue::kGelu) value *= 0.5f * std::erfc(-value / std::sqrt(2.0f));
  out = p.epilogue == Epilogue::kAdd ? out + value : value;
}

void multiply_int8(const Product& p) {
  for (size_t first = 0; first < p.panels * kPanel; first += kPanel) {
    const int8_t* panel = static_cast<const int8_t*>(p.weights) + first * p.depth;
    for (size_t row = 0; row < p.rows; ++row) {
      const uint8_t* in = static_cast<const uint8_t*>(p.in) + row * p.in_stride;
      int32_t sums[kPanel] = {};
      for (size_t k = 0; k < p.depth; k += 4) {
        for (size_t i = 0; i < kPanel; ++i) {
          const int8_t* four = panel + k * kPanel + i * 4;
          sums[i] +=
              in[k] * four[0] + in[k + 1] * four[1] + in[k + 2] * four[2] + in[k + 3] * four[3];
        }
      }
      for (size_t i = 0; i < kPanel; ++i) {
        const auto sum = float(sums[i] + p.zero_points[first + i]);
        finish(p, row, first + i, sum * p.in_scales[row] * p.weight_scales[first + i]);
      }
    }
  }
}

void multiply_float(const Product& p) {
  for (size_t first = 0; first < p.panels * kPanel; first += kPanel) {
    const float* panel = static_cast<const float*>(p.weights) + first * p.depth;
    for (size_t row = 0; row < p.rows; ++row) {
      const float* in = static_cast<const float*>(p.in) + row * p.in_stride;
      float sums[kPanel] = {};
      for (size_t k = 0; k < p.depth; ++k) {
        for (size_t i = 0; i < kPanel; ++i) sums[i] += in[k] * panel[k * kPanel + i];
      }
      for (size_t i = 0; i < kPanel; ++i) finish(p, row, first + i, sums[i]);
    }
  }
}

void layer_norm(float* row, size_t size, const float* gain, const float* bias, float epsilon) {
  double mean = 0, variance = 0;
  for (size_t i = 0; i < size; ++i) mean += row[i] / double(size);
  for (size_t i = 0; i < size; ++i) variance += (row[i] - mean) * (row[i] - mean) / double(size);
  const double scale = 1 / std::sqrt(variance + epsilon);
  for (size_t i = 0; i < size; ++i) row[i] = float((row[i] - mean) * scale) * gain[i] + bias[i];
}

void attend_from(const float* query, const Attention& a, float* out) {
  float* weights = a.scratch;
  for (size_t key = 0; key < a.tokens; ++key) {
    weights[key] = 0;
    for (size_t i = 0; i < a.head_size; ++i) weights[key] += query[i] * a.keys[key * a.stride + i];
  }
  const float largest = *std::max_element(weights, weights + a.tokens);
  float total = 0;
  for (size_t key = 0; key < a.tokens; ++key)
    total += weights[key] = std::exp(weights[key] - largest);
  std::fill_n(out, a.head_size, 0.0f);
  for (size_t key = 0; key < a.tokens; ++key) {
    const float weight = weights[key] / total;
    for (size_t i = 0; i < a.head_size; ++i) out[i] += weight * a.values[key * a.stride + i];
  }
}

void attend(const Attention& a) {
  for (size_t token = 0; token < a.tokens; ++token) {
    attend_from(a.queries + token * a.stride, a, a.out + token * a.out_stride);
  }
}

void attend_once(float* query, const float* states, size_t tokens, size_t size, float* scratch) {
  attend_from(query, {nullptr, states, states, size, tokens, size, nullptr, 0, scratch}, query);
}

uint64_t peak_int8(size_t) { return 0; }  // unknown without a vector unit to measure

}  // namespace

const Kernels kKernels{"portable", scan,   sort_few, quantize,    multiply_int8, multiply_float,
                       layer_norm, attend, attend,   attend_once, peak_int8};

}  // namespace valent::portable
