// Element-wise functions. The polynomials are minimax fits on the ranges named.
#pragma once

#include "kernels/simd.hpp"

namespace valent::VALENT_ISA {

// Coefficients go from the constant term up.
template <class... Rest>
VALENT_INLINE Floats polynomial(Floats x, float constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0)
    return splat(constant);
  else
    return fma(polynomial(x, rest...), x, splat(constant));
}

constexpr float kLog2E = 1.44269504f;

// 2^x for x <= 0, with a relative error of 2e-7 or else 1e-4.
template <bool kExact>
VALENT_INLINE Floats exp2(Floats x) {
  x = max(x, splat(-100.0f));
  const Ints whole = rounded(x);
  const Floats part = x - to_floats(whole);  // in [-0.5, 0.5]
  const Floats power = kExact
                           ? polynomial(part, 1.00000007f, 0.693146967f, 0.240221196f,
                                        0.0555071328f, 0.00967554673f, 0.00132764874f)
                           : polynomial(part, 0.999928043f, 0.693261f, 0.242611637f, 0.055171874f);
  return Floats(Ints(power) + (whole << 23));
}

// Within 5e-7, through Abramowitz and Stegun's formula 7.1.26 for erfc.
VALENT_INLINE Floats exact_gelu(Floats x) {
  const Floats t = 1.0f / fma(abs(x), splat(0.3275911f * 0.70710678f), splat(1.0f));
  const Floats series =
      t * polynomial(t, 0.254829592f, -0.284496736f, 1.421413741f, -1.453152027f, 1.061405429f);
  const Floats tail = 0.5f * series * exp2<true>(x * x * (-0.5f * kLog2E));
  return max(x, Floats{}) - abs(x) * tail;
}

// Within 5e-4, which is far below the int8 step that follows it.
VALENT_INLINE Floats quick_gelu(Floats x) {
  const Floats distance = min(abs(x), splat(3.75f));
  return max(x, Floats{}) + polynomial(distance, 1.11885833e-05f, -0.49759045f, 0.376961891f,
                                       0.0658048245f, -0.157923868f, 0.0647407859f, -0.0113415911f,
                                       0.000753160369f);
}

}  // namespace valent::VALENT_ISA
