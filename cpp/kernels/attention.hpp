// Attention with one query in each lane, so that the softmax needs no sums across lanes and the
// keys no mask. A unit is 32 bits of an operand: one float, or two int16.
#pragma once

#include <type_traits>

#include "kernels/activations.hpp"

namespace valent::VALENT_ISA {

constexpr size_t kQueryBlock = 2 * kLanes;
constexpr size_t kAttentionRows = kLanes / 2;

// put(r, v, sum over k of scalars[r, k] * vectors[k, v]) for a tile of kAttentionRows rows.
template <class Sums, size_t kVectors, class Put>
VALENT_INLINE void attention_tile(const float* scalars, size_t row_step, size_t depth_step,
                                  const float* vectors, size_t vector_step, size_t depth, Put put) {
  Sums sums[kAttentionRows][kVectors] = {};
  do {
    Sums step[kVectors];
    VALENT_UNROLL for (size_t v = 0; v < kVectors; ++v) step[v] = load<Sums>(vectors + v * kLanes);
    VALENT_UNROLL for (size_t r = 0; r < kAttentionRows; ++r) {
      const Sums scalar = Sums(splat(load<int32_t>(scalars + r * row_step)));
      VALENT_UNROLL for (size_t v = 0; v < kVectors; ++v) add_products(sums[r][v], scalar, step[v]);
    }
    scalars += depth_step, vectors += vector_step;
  } while (--depth);
  VALENT_UNROLL for (size_t r = 0; r < kAttentionRows; ++r) {
    VALENT_UNROLL for (size_t v = 0; v < kVectors; ++v)
        put(r, v, __builtin_convertvector(sums[r][v], Floats));
  }
}

VALENT_INLINE Ints paired(Floats low, Floats high) {
  return (rounded(low) & 0xFFFF) | rounded(high) << 16;
}

template <bool kExact, size_t kHead>
class HeadAttention {
 public:
  explicit HeadAttention(const Attention& a)
      : a_(a),
        padded_((a.tokens + 7) / 8 * 8),
        queries_(a.scratch),
        keys_(queries_ + kUnits * kQueryBlock),
        values_(keys_ + padded_ * kUnits),
        weights_(values_ + padded_ * kHead) {
    if constexpr (!kExact) {
      // 64 products of 5792 squared fit 31 bits, as do values under weights that add up to 2^15.
      query_factor_ = 5792 / largest_in(a.queries);
      key_factor_ = 5792 / largest_in(a.keys);
      value_factor_ = 32000 / largest_in(a.values);
    }
    for (size_t token = 0; token < a.tokens; ++token)
      pack(a.keys + token * a.stride, key_factor_, keys_ + token * kUnits);
    for (size_t at = a.tokens * kUnits; at < padded_ * kUnits; at += kLanes)
      store(keys_ + at, Floats{});
    for (size_t token = 0; token < a.tokens; token += kPerUnit) {
      const float* first = a.values + token * a.stride;
      const float* second = token + 1 < a.tokens ? first + a.stride : first;  // then weighted 0
      VALENT_UNROLL for (size_t at = 0; at < kHead; at += kLanes) {
        float* to = values_ + token / kPerUnit * kHead + at;
        if constexpr (kExact)
          store(to, load<Floats>(first + at));
        else
          store(to, paired(load<Floats>(first + at) * value_factor_,
                           load<Floats>(second + at) * value_factor_));
      }
    }
  }

  void run() const {
    for (size_t first = 0; first < a_.tokens; first += kQueryBlock) {
      const size_t count = smaller(kQueryBlock, a_.tokens - first);
      transpose_queries(first, count);
      count > kLanes ? weigh<2>() : weigh<1>();
      blend(first, count);
    }
  }

 private:
  using Sums = std::conditional_t<kExact, Floats, Ints>;
  static constexpr size_t kPerUnit = kExact ? 1 : 2, kUnits = kHead / kPerUnit;
  static constexpr float kWeightTotal = kExact ? 1 : 32767;

  float largest_in(const float* rows) const {
    Floats largest[2] = {splat(1e-10f), splat(1e-10f)};
    for (size_t token = 0; token < a_.tokens; ++token) {
      VALENT_UNROLL for (size_t v = 0; v < kHead / kLanes; ++v) {
        largest[v % 2] =
            max(largest[v % 2], abs(load<Floats>(rows + token * a_.stride + v * kLanes)));
      }
    }
    return max_of(max(largest[0], largest[1]));
  }

  // Any pairing of dimensions gives the same product, as long as queries and keys share it.
  VALENT_INLINE static void pack(const float* row, float factor, float* units) {
    VALENT_UNROLL for (size_t at = 0; at < kUnits; at += kLanes) {
      if constexpr (kExact)
        store(units + at, load<Floats>(row + at));
      else
        store(units + at,
              paired(load<Floats>(row + at) * factor, load<Floats>(row + kUnits + at) * factor));
    }
  }

  void transpose_queries(size_t first, size_t count) const {
    for (size_t lane = 0; lane < count; lane += kLanes) {
      alignas(64) float rows[kLanes][kUnits];
      for (size_t i = 0; i < kLanes; ++i) {
        pack(a_.queries + (first + smaller(lane + i, count - 1)) * a_.stride, query_factor_,
             rows[i]);
      }
      for (size_t unit = 0; unit < kUnits; unit += kLanes) {
        Floats square[kLanes];
        VALENT_UNROLL for (size_t i = 0; i < kLanes; ++i) square[i] = load<Floats>(&rows[i][unit]);
        transpose(square);
        VALENT_UNROLL for (size_t i = 0; i < kLanes; ++i)
            store(queries_ + (unit + i) * kQueryBlock + lane, square[i]);
      }
    }
  }

  // Leaves weights_[key / kPerUnit][query] as the softmax over keys.
  template <size_t kVectors>
  void weigh() const {
    float* const weights = weights_;
    const size_t tokens = a_.tokens;
    const auto at = [weights](size_t key, size_t v) {
      return weights + key * kQueryBlock + v * kLanes;
    };
    Floats largest[kVectors], totals[kVectors] = {};
    for (Floats& each : largest) each = splat(-__builtin_inff());
    for (size_t key = 0; key < tokens; key += kAttentionRows) {
      attention_tile<Sums, kVectors>(keys_ + key * kUnits, kUnits, 1, queries_, kQueryBlock, kUnits,
                                     [&](size_t r, size_t v, Floats score) {
                                       store(at(key + r, v), score);
                                       if (key + r < tokens) largest[v] = max(largest[v], score);
                                     });
    }
    const float scale = kLog2E / (query_factor_ * key_factor_);
    for (size_t key = 0; key < tokens; ++key) {
      VALENT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        const Floats power = exp2<kExact>((load<Floats>(at(key, v)) - largest[v]) * scale);
        store(at(key, v), power);
        totals[v] += power;
      }
    }
    VALENT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      totals[v] = kWeightTotal / totals[v];
      store(at(tokens, v), Floats{});
    }
    for (size_t key = 0; key < tokens; key += kPerUnit) {
      VALENT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        const Floats weight = load<Floats>(at(key, v)) * totals[v];
        if constexpr (kExact)
          store(at(key, v), weight);
        else
          store(at(key / 2, v), paired(weight, load<Floats>(at(key + 1, v)) * totals[v]));
      }
    }
  }

  void blend(size_t first, size_t count) const {
    const float scale = 1 / (kWeightTotal * value_factor_);
    const size_t depth = (a_.tokens + kPerUnit - 1) / kPerUnit, stride = a_.out_stride;
    for (size_t query = 0; query < count; query += kAttentionRows) {
      for (size_t column = 0; column < kHead; column += 2 * kLanes) {
        float* out = a_.out + (first + query) * stride + column;
        attention_tile<Sums, 2>(weights_ + query, 1, kQueryBlock, values_ + column, kHead, depth,
                                [&](size_t r, size_t v, Floats sum) {
                                  if (query + r < count)
                                    store(out + r * stride + v * kLanes, sum * scale);
                                });
      }
    }
  }

  const Attention a_;
  const size_t padded_;
  float *const queries_, *const keys_, *const values_, *const weights_;
  float query_factor_ = 1, key_factor_ = 1, value_factor_ = 1;
};

template <bool kExact>
void attend(const Attention& a) {
  a.head_size == 64 ? HeadAttention<kExact, 64>(a).run() : HeadAttention<kExact, 32>(a).run();
}

}  // namespace valent::VALENT_ISA
