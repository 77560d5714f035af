#pragma once

#include "kernels/simd.hpp"

namespace valent::VALENT_ISA {

// The bytes moved up by kBy places, with the last ones of the vector before coming in.
template <int kBy>
VALENT_INLINE Bytes shifted(Bytes bytes, Bytes before) {
#ifdef __AVX512F__
  const Register straddling = _mm512_alignr_epi64(Register(bytes), Register(before), 6);
#else
  const Register straddling = _mm256_permute2x128_si256(Register(before), Register(bytes), 0x21);
#endif
  return Bytes(VALENT_MM(alignr_epi8)(Register(bytes), straddling, 16 - kBy));
}

inline void scan(const char* text, size_t size, const ByteMasks& masks) {
  const ByteMasks out = masks;
  Bytes before{};
  uint64_t carry = 0;
  for (size_t block = 0; block < scanned_blocks(size); ++block) {
    uint64_t word = 0, blank = 0, upper = 0, unusual = 0;
    VALENT_UNROLL for (size_t bit = 0; bit < 64; bit += sizeof(Bytes)) {
      const size_t at = 64 * block + bit, from = smaller(at, size);
      const Bytes raw = load_text(text + from, size - from);
      const auto is = [&](uint8_t byte) { return equal_bits(raw, Bytes{} + byte); };
      const Bytes lower = Bytes(raw - 'A') < 26 ? raw | 0x20 : raw;
      const uint64_t letters = range_bits(lower, 'a', 'z'), tab_or_return = is('\t') | is('\r');
      const uint64_t odd =
          range_bits(raw, 0x7F, 0x1F) & ~(tab_or_return | is('\n'));  // wraps around
      const uint64_t thrice = equal_bits(lower, shifted<1>(lower, before)) &
                              equal_bits(lower, shifted<2>(lower, before));
      word |= (letters | range_bits(raw, '0', '9') | odd) << bit;
      blank |= (is(' ') | tab_or_return) << bit;
      upper |= range_bits(raw, 'A', 'Z') << bit;
      unusual |= (odd | (thrice & letters)) << bit;
      store(out.raw + at, raw);
      store(out.lower + at, lower);
      before = lower;
    }
    out.word[block] = word;
    out.starts[block] = ~blank & ~(word & (word << 1 | carry));
    out.upper[block] = upper;
    out.unusual[block] = unusual;
    carry = word >> 63;
  }
}

// Each value's place is the number of smaller ones: quadratic, but free of branches.
inline void sort_few(uint32_t* values, size_t count, uint32_t* sorted) {
  for (size_t i = 0; i < count; ++i) values[i] = values[i] << 7 | uint32_t(i);  // all distinct
  for (size_t first = 0; first < count; first += 16) {
    Ints places[16 / kLanes] = {};
    for (size_t other = 0; other < count; ++other) {
      VALENT_UNROLL for (size_t v = 0; v < 16 / kLanes; ++v) {
        places[v] -=
            (splat(int32_t(values[other])) - load<Ints>(values + first + v * kLanes)) >> 31;
      }
    }
    for (size_t i = 0; i < smaller(16, count - first); ++i) {
      sorted[places[i / kLanes][i % kLanes]] = values[first + i] >> 7;
    }
  }
}

}  // namespace valent::VALENT_ISA
