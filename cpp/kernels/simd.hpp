// The few primitives that differ between instruction sets. All else uses GCC's vector operators.
// Code built with these flags calls no inline function from outside its namespace: the linker
// could pick this copy for a processor that cannot run it.
#pragma once

// GCC 12 warns about its own AVX-512 header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include "kernels/kernels.hpp"

#define VALENT_INLINE [[gnu::always_inline]] inline
#define VALENT_UNROLL _Pragma("GCC unroll 32")

#ifdef __AVX512F__
#define VALENT_MM(operation) _mm512_##operation
#else
#define VALENT_MM(operation) _mm256_##operation
#endif

namespace valent::VALENT_ISA {

#ifdef __AVX512F__
constexpr size_t kLanes = 16;
using Register = __m512i;
#else
constexpr size_t kLanes = 8;
using Register = __m256i;
#endif

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));
using Bytes = uint8_t __attribute__((vector_size(4 * kLanes)));

template <class Vector>
VALENT_INLINE Vector load(const void* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector>
VALENT_INLINE void store(void* to, Vector vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

VALENT_INLINE size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
VALENT_INLINE Floats splat(float value) { return VALENT_MM(set1_ps)(value); }
VALENT_INLINE Ints splat(int32_t value) { return Ints(VALENT_MM(set1_epi32)(value)); }
VALENT_INLINE Floats fma(Floats a, Floats b, Floats c) { return VALENT_MM(fmadd_ps)(a, b, c); }
VALENT_INLINE Floats max(Floats a, Floats b) { return VALENT_MM(max_ps)(a, b); }
VALENT_INLINE Floats min(Floats a, Floats b) { return VALENT_MM(min_ps)(a, b); }
VALENT_INLINE Floats abs(Floats a) { return Floats(Ints(a) & 0x7FFFFFFF); }
VALENT_INLINE Ints rounded(Floats a) { return Ints(VALENT_MM(cvtps_epi32)(a)); }
VALENT_INLINE Floats to_floats(Ints a) { return __builtin_convertvector(a, Floats); }

// Exchanges each lane with the one whose index differs in the bit kGap.
template <int kGap>
VALENT_INLINE Floats swap_lanes(Floats a) {
  if constexpr (kGap == 1) return VALENT_MM(permute_ps)(a, 0xB1);
  if constexpr (kGap == 2) return VALENT_MM(permute_ps)(a, 0x4E);
#ifdef __AVX512F__
  return _mm512_shuffle_f32x4(a, a, kGap == 4 ? 0xB1 : 0x4E);
#else
  return _mm256_permute2f128_ps(a, a, 1);
#endif
}

template <int kGap = kLanes / 2, class Combine>
VALENT_INLINE float reduce(Floats a, Combine combine) {
  if constexpr (kGap == 0)
    return a[0];
  else
    return reduce<kGap / 2>(combine(a, swap_lanes<kGap>(a)), combine);
}

VALENT_INLINE float sum_of(Floats a) {
  return reduce(a, [](Floats x, Floats y) { return x + y; });
}
VALENT_INLINE float max_of(Floats a) {
  return reduce(a, [](Floats x, Floats y) { return max(x, y); });
}

// Transposes a square of kLanes by exchanging ever smaller blocks across its diagonal.
template <int kGap = kLanes / 2>
VALENT_INLINE void transpose(Floats (&rows)[kLanes]) {
  Ints lanes;
  VALENT_UNROLL for (size_t lane = 0; lane < kLanes; ++lane) lanes[lane] = int32_t(lane);
  const Ints far = (lanes & kGap) != 0;
  VALENT_UNROLL for (size_t row = 0; row < kLanes; ++row) {
    if (row & kGap) continue;
    const Floats upper = rows[row], lower = rows[row | kGap];
    rows[row] = far ? swap_lanes<kGap>(lower) : upper;
    rows[row | kGap] = far ? lower : swap_lanes<kGap>(upper);
  }
  if constexpr (kGap > 1) transpose<kGap / 2>(rows);
}

// The dot products are assembly because GCC copies the accumulators around their intrinsics.
#if defined(__AVX512VNNI__)
#define VALENT_VNNI ""
#elif defined(__AVXVNNI__)
#define VALENT_VNNI "%{vex%} "
#endif

// Adds to each lane the products of its four unsigned and four signed bytes.
VALENT_INLINE void add_byte_products(Ints& sums, Ints unsigned_bytes, Ints signed_bytes) {
#ifdef VALENT_VNNI
  asm(VALENT_VNNI "vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(unsigned_bytes), "v"(signed_bytes));
#else
  const Register pairs = _mm256_maddubs_epi16(Register(unsigned_bytes), Register(signed_bytes));
  asm("vpaddd %1, %0, %0" : "+x"(sums) : "x"(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1))));
#endif
}

// Adds to each lane the products of its two pairs of int16.
VALENT_INLINE void add_products(Ints& sums, Ints a, Ints b) {
#ifdef VALENT_VNNI
  asm(VALENT_VNNI "vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
#else
  asm("vpaddd %1, %0, %0" : "+x"(sums) : "x"(_mm256_madd_epi16(Register(a), Register(b))));
#endif
}

VALENT_INLINE void add_products(Floats& sums, Floats a, Floats b) {
  asm("vfmadd231ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
}

// Four vectors of values in [-128, 127] as bytes, in order.
VALENT_INLINE Bytes narrow(Ints a, Ints b, Ints c, Ints d) {
  const auto halves = [](Ints x, Ints y) {
    return VALENT_MM(packs_epi32)(Register(x), Register(y));
  };
  const Register mixed = VALENT_MM(packs_epi16)(halves(a, b), halves(c, d));
#ifdef __AVX512F__
  const Ints order{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  return Bytes(_mm512_permutexvar_epi32(Register(order), mixed));
#else
  return Bytes(_mm256_permutevar8x32_epi32(mixed, Register(Ints{0, 4, 1, 5, 2, 6, 3, 7})));
#endif
}

// One bit for each byte or lane that passes.
#ifdef __AVX512F__
VALENT_INLINE uint64_t equal_bits(Bytes a, Bytes b) {
  return _mm512_cmpeq_epi8_mask(Register(a), Register(b));
}
VALENT_INLINE uint64_t range_bits(Bytes a, uint8_t low, uint8_t high) {
  return _mm512_cmple_epu8_mask(Register(a - low), _mm512_set1_epi8(char(high - low)));
}
#else
VALENT_INLINE uint64_t equal_bits(Bytes a, Bytes b) {
  return uint32_t(_mm256_movemask_epi8(Register(a == b)));
}
VALENT_INLINE uint64_t range_bits(Bytes a, uint8_t low, uint8_t high) {
  return uint32_t(_mm256_movemask_epi8(Register(Bytes(a - low) <= uint8_t(high - low))));
}
#endif

// Up to a vector of bytes, filled up with spaces. Reads no further than `count`.
VALENT_INLINE Bytes load_text(const char* from, size_t count) {
#ifdef __AVX512F__
  const uint64_t wanted = _bzhi_u64(~0ull, unsigned(smaller(count, 64)));
  return Bytes(_mm512_mask_loadu_epi8(_mm512_set1_epi8(' '), wanted, from));
#else
  if (count >= sizeof(Bytes)) return load<Bytes>(from);
  Bytes bytes = Bytes{} + ' ';
  if (count) __builtin_memcpy(&bytes, from, count);
  return bytes;
#endif
}

}  // namespace valent::VALENT_ISA
