// Matrix products over packed panels. A tile of sums stays in registers for the whole depth.
#pragma once

#include <type_traits>

#include "kernels/activations.hpp"

namespace valent::VALENT_ISA {

constexpr size_t kTileVectors = kLanes == 16 ? 4 : 2;
constexpr size_t kStepBytes = 4 * kPanel;  // of a panel: one float or four int8 for each output

#ifdef VALENT_VNNI
template <bool kInt8>
constexpr size_t kTileRows = 6;
#else
template <bool kInt8>
constexpr size_t kTileRows = kInt8 ? 5 : 6;  // the three-instruction product needs spare registers
#endif

// Weights come from main memory. While the tiles of one panel run, each fetches its share of the
// next one.
struct Lookahead {
  uintptr_t address;
  size_t step;
};

template <bool kInt8, size_t kRows>
void multiply_tile(const Product& p, size_t row, size_t column, Lookahead ahead) {
  using Sums = std::conditional_t<kInt8, Ints, Floats>;
  constexpr size_t kItem = kInt8 ? 1 : 4;
  const size_t stride = p.in_stride * kItem, out_stride = p.out_stride;
  const char* in = static_cast<const char*>(p.in) + row * stride;
  const char* weights = static_cast<const char*>(p.weights) +
                        column / kPanel * kPanel * p.depth * kItem + column % kPanel * 4;
  float* const out = p.out + row * out_stride + column;

  Sums sums[kRows][kTileVectors];
  VALENT_UNROLL for (size_t r = 0; r < kRows; ++r) {
    VALENT_UNROLL for (size_t v = 0; v < kTileVectors; ++v) {
      sums[r][v] = kInt8 ? load<Sums>(p.zero_points + column + v * kLanes) : Sums{};
      __builtin_prefetch(out + r * out_stride + v * kLanes, 1, 2);
    }
  }
  const char* const end = in + p.depth * kItem;
  do {
    Sums step[kTileVectors];
    VALENT_UNROLL for (size_t v = 0; v < kTileVectors; ++v) step[v] =
        load<Sums>(weights + v * sizeof(Sums));
    __builtin_prefetch(reinterpret_cast<const void*>(ahead.address), 0, 2);
    VALENT_UNROLL for (size_t r = 0; r < kRows; ++r) {
      const Sums inputs = Sums(splat(load<int32_t>(in + r * stride)));
      VALENT_UNROLL for (size_t v = 0; v < kTileVectors; ++v) {
        if constexpr (kInt8)
          add_byte_products(sums[r][v], inputs, step[v]);
        else
          add_products(sums[r][v], inputs, step[v]);
      }
    }
    in += 4, weights += kStepBytes, ahead.address += ahead.step;
  } while (in != end);

  const float *bias = p.bias + column, *weight_scales = p.weight_scales, *in_scales = p.in_scales;
  const auto finish = [&](auto apply) __attribute__((always_inline)) {
    VALENT_UNROLL for (size_t r = 0; r < kRows; ++r) {
      VALENT_UNROLL for (size_t v = 0; v < kTileVectors; ++v) {
        Floats value = load<Floats>(bias + v * kLanes);
        if constexpr (kInt8) {
          value = fma(to_floats(sums[r][v]) * in_scales[row + r],
                      load<Floats>(weight_scales + column + v * kLanes), value);
        } else {
          value += sums[r][v];
        }
        float* to = out + r * out_stride + v * kLanes;
        store(to, apply(value, to));
      }
    }
  };
  switch (p.epilogue) {
    case Epilogue::kStore:
      return finish([](Floats value, float*) { return value; });
    case Epilogue::kAdd:
      return finish([](Floats value, float* to) { return load<Floats>(to) + value; });
    case Epilogue::kGelu:
      return finish(
          [](Floats value, float*) { return kInt8 ? quick_gelu(value) : exact_gelu(value); });
  }
}

template <bool kInt8, size_t kRows = kTileRows<kInt8>>
VALENT_INLINE void multiply_rows(const Product& p, size_t rows, size_t row, size_t column,
                                 Lookahead ahead) {
  if (rows == kRows) return multiply_tile<kInt8, kRows>(p, row, column, ahead);
  if constexpr (kRows > 1) multiply_rows<kInt8, kRows - 1>(p, rows, row, column, ahead);
}

template <bool kInt8>
void multiply(const Product& p) {
  constexpr size_t kWidth = kTileVectors * kLanes;
  if (!p.rows) return;
  // Rows are dealt evenly, since a last tile of one or two rows cannot fill the multipliers.
  const size_t tiles = (p.rows + kTileRows<kInt8> - 1) / kTileRows<kInt8>;
  const size_t short_rows = p.rows / tiles, tall_tiles = p.rows % tiles;
  const size_t steps = kInt8 ? p.depth / 4 : p.depth, passes = tiles * (kPanel / kWidth);
  const size_t fetch_step = smaller(64, (kStepBytes + passes - 1) / passes);
  for (size_t panel = 0; panel < p.panels; ++panel) {
    uintptr_t next = reinterpret_cast<uintptr_t>(p.weights) + (panel + 1) * steps * kStepBytes;
    if (panel + 1 == p.panels) next = reinterpret_cast<uintptr_t>(p.upcoming);
    for (size_t column = panel * kPanel; column < (panel + 1) * kPanel; column += kWidth) {
      for (size_t tile = 0, row = 0; tile < tiles; ++tile, next += steps * fetch_step) {
        const size_t rows = short_rows + (tile < tall_tiles);
        multiply_rows<kInt8>(p, rows, row, column, {next, fetch_step});
        row += rows;
      }
    }
  }
}

inline uint64_t peak_int8(size_t turns) {
  constexpr size_t kChains = 12;
  Ints sums[kChains] = {}, operand = splat(1);
  for (size_t turn = 0; turn < turns; ++turn) {
    VALENT_UNROLL for (Ints& sum : sums) {
      asm volatile("" : "+v"(operand));
      add_byte_products(sum, operand, operand);
    }
  }
  VALENT_UNROLL for (Ints& sum : sums) asm volatile("" : : "v"(sum));
  return turns * kChains * sizeof(Ints);
}

}  // namespace valent::VALENT_ISA
