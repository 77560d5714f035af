// Kernels that work along one token's state.
#pragma once

#include "kernels/activations.hpp"

namespace valent::VALENT_ISA {

template <int kGap = 1>
VALENT_INLINE Floats rotate_lanes(Floats a) {
  if constexpr (kGap == kLanes) {
    return a;
  } else {
    Floats signs;
    VALENT_UNROLL for (size_t lane = 0; lane < kLanes; ++lane) signs[lane] = lane & kGap ? -1 : 1;
    return rotate_lanes<2 * kGap>(fma(a, signs, swap_lanes<kGap>(a)));
  }
}

inline float quantize(const float* row, size_t size, uint8_t* out, float* rotated) {
  constexpr size_t kVectors = kPanel / kLanes;
  Floats largest[2] = {splat(1e-20f), splat(1e-20f)};
  for (size_t first = 0; first < size; first += kPanel) {
    Floats block[kVectors];
    VALENT_UNROLL for (size_t v = 0; v < kVectors; ++v) block[v] =
        rotate_lanes(load<Floats>(row + first + v * kLanes));
    VALENT_UNROLL for (size_t gap = 1; gap < kVectors; gap *= 2) {
      VALENT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        if (v & gap) continue;
        const Floats a = block[v], b = block[v | gap];
        block[v] = a + b;
        block[v | gap] = a - b;
      }
    }
    VALENT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      largest[v % 2] = max(largest[v % 2], abs(block[v]));
      store(rotated + first + v * kLanes, block[v]);
    }
  }
  const float limit = max_of(max(largest[0], largest[1])), factor = 127 / limit;
  for (size_t first = 0; first < size; first += 4 * kLanes) {
    const auto part = [&](size_t v) {
      return rounded(load<Floats>(rotated + first + v * kLanes) * factor);
    };
    store(out + first, narrow(part(0), part(1), part(2), part(3)) ^ 0x80);
  }
  return limit / 127;
}

// The sum of term(offset) over a row, in four chains to hide the latency of adding.
template <class Term>
VALENT_INLINE float sum_over(size_t size, Term term) {
  Floats sums[4] = {};
  for (size_t first = 0; first < size; first += 4 * kLanes) {
    VALENT_UNROLL for (size_t v = 0; v < 4; ++v) sums[v] += term(first + v * kLanes);
  }
  return sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

inline void layer_norm(float* row, size_t size, const float* gain, const float* bias,
                       float epsilon) {
  const float mean =
      sum_over(size, [&](size_t at) { return load<Floats>(row + at); }) / float(size);
  const auto centred = [&](size_t at) { return load<Floats>(row + at) - mean; };
  const float squares = sum_over(size, [&](size_t at) { return centred(at) * centred(at); });
  const float scale = 1 / __builtin_sqrtf(squares / float(size) + epsilon);
  for (size_t at = 0; at < size; at += kLanes) {
    store(row + at, fma(centred(at) * scale, load<Floats>(gain + at), load<Floats>(bias + at)));
  }
}

inline void attend_once(float* query, const float* states, size_t tokens, size_t size,
                        float* weights) {
  float largest = -__builtin_inff();
  for (size_t token = 0; token < tokens; ++token) {
    const float* state = states + token * size;
    weights[token] = sum_over(
        size, [&](size_t at) { return load<Floats>(query + at) * load<Floats>(state + at); });
    largest = weights[token] > largest ? weights[token] : largest;
  }
  store(weights + tokens, splat(-__builtin_inff()));
  Floats totals{};
  for (size_t first = 0; first < tokens; first += kLanes) {
    const Floats powers = exp2<true>((load<Floats>(weights + first) - largest) * kLog2E);
    store(weights + first, powers);
    totals += powers;
  }
  const float scale = 1 / sum_of(totals);
  for (size_t first = 0; first < size; first += kPanel) {
    Floats sums[kPanel / kLanes] = {};
    for (size_t token = 0; token < tokens; ++token) {
      VALENT_UNROLL for (size_t v = 0; v < kPanel / kLanes; ++v) {
        sums[v] = fma(splat(weights[token]),
                      load<Floats>(states + token * size + first + v * kLanes), sums[v]);
      }
    }
    VALENT_UNROLL for (size_t v = 0; v < kPanel / kLanes; ++v)
        store(query + first + v * kLanes, sums[v] * scale);
  }
}

}  // namespace valent::VALENT_ISA
