#pragma once

// Arithmetic on the vectors of simd.hpp, under the same rule.

#include "simd.hpp"

namespace cofacet::kernels::COFACET_ISA {

using Floats [[gnu::vector_size(kBytes)]] = float;
using Ints [[gnu::vector_size(kBytes)]] = std::int32_t;
inline constexpr Index kFloatLanes = kBytes / 4;

/// `Lanes<float>` is Floats, and `Lanes<double>` Doubles.
template <class Real>
using Lanes [[gnu::vector_size(kBytes)]] = Real;
template <class Real>
inline constexpr Index kLanes = kBytes / sizeof(Real);

inline Floats spread(float value) { return value - Floats{}; }
inline Doubles spread(double value) { return value - Doubles{}; }

// a * b + c, rounded once where the processor can. The last bits then differ between builds, so
// only fitting uses it, and never a distance that decides a barcode.
#if defined(__AVX512F__)
inline Floats fused(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
inline Doubles fused(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }
#elif defined(__FMA__)
inline Floats fused(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
inline Doubles fused(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }
#else
inline Floats fused(Floats a, Floats b, Floats c) { return a * b + c; }
inline Doubles fused(Doubles a, Doubles b, Doubles c) { return a * b + c; }
#endif

/// Adds the lanes, by halves.
template <class Vector>
auto lane_sum(Vector vector) {
  using Real = decltype(+vector[0]);
  if constexpr (sizeof(Vector) == 2 * sizeof(Real)) {
    return vector[0] + vector[1];
  } else {
    using Half [[gnu::vector_size(sizeof(Vector) / 2)]] = Real;
    const auto* bytes = reinterpret_cast<const char*>(&vector);
    return lane_sum(load<Half>(bytes) + load<Half>(bytes + sizeof(Half)));
  }
}

/// To about 1e-15, for x < 700. Small results become 0, since subnormal products are slow.
inline Doubles exponential(Doubles x) {
  constexpr double kRounder = 0x1.8p52;  // Adding it leaves the nearest integer in the low bits.
  const Doubles shifted = x * 0x1.71547652b82fep0 + kRounder;
  const Doubles twos = shifted - kRounder;
  const Doubles r = x - twos * 0x1.62e42fee00000p-1 - twos * 0x1.a39ef35793c76p-33;
  const Doubles r2 = r * r;
  const Doubles r4 = r2 * r2;
  const auto terms = [&](double first, double degree) {  // Four of the Taylor series.
    const double second = first / (degree + 1);
    const double third = second / (degree + 2);
    return (first + r * second) + r2 * (third + r * (third / (degree + 3)));
  };
  const Doubles series =
      terms(1, 0) + r4 * (terms(1. / 24, 4) + r4 * (terms(1. / 40320, 8) + r4 * (1. / 479001600)));
  return x > -345 ? Doubles(Words(series) + (Words(shifted) << 52)) : Doubles{};
}

/// To about 2e-7, for x < 88. Results below 1e-35 become 0.
inline Floats exponential(Floats x) {
  constexpr float kRounder = 0x1.8p23F;
  const Floats shifted = fused(x, spread(0x1.715476p0F), spread(kRounder));
  const Floats twos = shifted - kRounder;
  const Floats r = fused(twos, spread(-0x1.7f7d1cp-20F), fused(twos, spread(-0x1.62e4p-1F), x));
  constexpr float kTerms[] = {1.F / 120, 1.F / 24, 1.F / 6, 0.5F, 1.F, 1.F};
  Floats series = spread(1.F / 720);
  for (const float term : kTerms) series = fused(series, r, spread(term));
  return x <= -80 ? Floats{} : x == x ? Floats(Keys(series) + (Keys(shifted) << 23)) : x;
}

/// ln m for m near 1, from `terms` of the series of 2 artanh((m - 1) / (m + 1)).
template <int Terms, class Vector>
Vector logarithm_near_one(Vector m) {
  using Real = decltype(+m[0]);
  const Vector s = (m - 1) / (m + 1);
  Vector series = spread(Real{2} / (2 * Terms - 1));
#pragma GCC unroll 16
  for (int k = Terms - 2; k >= 0; --k) series = fused(series, s * s, spread(Real{2} / (2 * k + 1)));
  return s * series;
}

/// To a few units in the last place, for positive, normal, finite x.
inline Floats logarithm(Floats x) {
  const Ints twos = (Ints(x) - 0x3f3504f3) >> 23;  // Leaves a factor in [sqrt(1/2), sqrt(2)).
  return fused(__builtin_convertvector(twos, Floats), spread(0x1.62e43p-1F),
               logarithm_near_one<5>(Floats(Keys(x) - (Keys(twos) << 23))));
}

inline Doubles logarithm(Doubles x) {
  constexpr Word kOne = 0x3ff0000000000000;
  const Words biased = (Words(x) + (kOne - 0x3fe6a09e667f3bcd)) >> 52;
  const Doubles twos = Doubles(biased | 0x4330000000000000) - (0x1p52 + 1023);
  return fused(twos, spread(0x1.62e42fefa39efp-1),
               logarithm_near_one<11>(Doubles(Words(x) - (biased << 52) + kOne)));
}

}  // namespace cofacet::kernels::COFACET_ISA
