#pragma once

// kPanel doubles in registers. Reductions take the same order on every instruction set.

#include "simd.hpp"

namespace cofacet::kernels::COFACET_ISA {

inline constexpr double kInfinity = __builtin_inf();
inline constexpr Index kPanelVectors = kPanel / kWideLanes;

struct Panel {
  Doubles parts[kPanelVectors];
};

/// Calls `body(part, first lane of the part)` for each part of a panel.
template <class Body>
[[gnu::always_inline]] inline void each_part(const Body& body) {
#pragma GCC unroll 16
  for (Index part = 0; part < kPanelVectors; ++part) body(part, part * kWideLanes);
}

[[gnu::always_inline]] inline Panel load_panel(const double* from) {
  Panel panel;
  each_part([&](Index k, Index lane) { panel.parts[k] = load<Doubles>(from + lane); });
  return panel;
}

/// Combines all lanes, always the first half with the second.
template <class Combine>
[[gnu::always_inline]] inline double fold(Panel panel, const Combine& combine) {
#pragma GCC unroll 4
  for (Index half = kPanelVectors / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
    for (Index k = 0; k < half; ++k)
      panel.parts[k] = combine(panel.parts[k], panel.parts[k + half]);
  }
  Doubles all = panel.parts[0];
#if defined(__AVX512F__)
  all = combine(all, __builtin_shufflevector(all, all, 4, 5, 6, 7, 0, 1, 2, 3));
  all = combine(all, __builtin_shufflevector(all, all, 2, 3, 0, 1, 6, 7, 4, 5));
  return combine(all, __builtin_shufflevector(all, all, 1, 0, 3, 2, 5, 4, 7, 6))[0];
#elif defined(__AVX2__)
  all = combine(all, __builtin_shufflevector(all, all, 2, 3, 0, 1));
  return combine(all, __builtin_shufflevector(all, all, 1, 0, 3, 2))[0];
#else
  return combine(all, __builtin_shufflevector(all, all, 1, 0))[0];
#endif
}

// As `smaller` and `larger`, but sure to be one instruction. Where `a` is NaN they give `b`.
#if defined(__AVX512F__)
inline Doubles lesser(Doubles a, Doubles b) { return _mm512_maskz_min_pd(0xFF, a, b); }
inline Doubles greater(Doubles a, Doubles b) { return _mm512_maskz_max_pd(0xFF, a, b); }
#elif defined(__AVX2__)
inline Doubles lesser(Doubles a, Doubles b) { return _mm256_min_pd(a, b); }
inline Doubles greater(Doubles a, Doubles b) { return _mm256_max_pd(a, b); }
#elif defined(__SSE2__)
inline Doubles lesser(Doubles a, Doubles b) { return _mm_min_pd(a, b); }
inline Doubles greater(Doubles a, Doubles b) { return _mm_max_pd(a, b); }
#else
inline Doubles lesser(Doubles a, Doubles b) { return smaller(a, b); }
inline Doubles greater(Doubles a, Doubles b) { return larger(a, b); }
#endif

inline Doubles splat(double value) { return value - Doubles{}; }

}  // namespace cofacet::kernels::COFACET_ISA
