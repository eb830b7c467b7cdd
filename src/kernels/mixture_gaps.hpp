#pragma once

// The missing-value entries of the mixture table, under the rule of simd.hpp. Lanes run across
// components, since one row's matrices are too small to fill them.

#include <cofacet/kernels/mixture.hpp>

#include "vector_math.hpp"

namespace cofacet::kernels::COFACET_ISA {

/// One vector's share of an array whose entries have kMixturePad lanes.
template <class Real>
struct Across {
  Real* values;
  Index lane;

  Doubles operator[](Index i) const { return load<Doubles>(values + i * kMixturePad + lane); }
  void set(Index i, Doubles value) const { store(values + i * kMixturePad + lane, value); }
};

inline void factor_gaps(ComponentLanes group, GapPattern gaps, double* half_logs) {
  constexpr Word kFraction = (Word{1} << 52) - 1;
  constexpr Word kBias = 1023;
  const Index m = gaps.count;
  for (Index lane = 0; lane < group.count; lane += kWideLanes) {
    const Across<const double> precision{group.precisions, lane};
    const Across<double> factor{gaps.factor, lane};
    // The determinant could overflow, so its exponent is kept apart.
    Doubles fraction = spread(1.0);
    Words twos{};
    for (Index a = 0; a < m; ++a) {
      const Index own = gaps.columns[a] * group.cols;
      const Doubles diagonal = precision[own + gaps.columns[a]];
      Doubles pivot = diagonal;
      for (Index b = 0; b < a; ++b) {
        Doubles entry = precision[own + gaps.columns[b]];
        for (Index i = 0; i < b; ++i) entry = fused(-factor[i * m + a], factor[b * m + i], entry);
        const Doubles ratio = entry * factor[b * m + b];
        factor.set(b * m + a, entry);
        factor.set(a * m + b, ratio);
        pivot = fused(-entry, ratio, pivot);
      }
      pivot = larger(pivot, 1e-14 * diagonal);  // Only rounding can make it less.
      factor.set(a * m + a, 1 / pivot);
      const auto bits = Words(fraction * pivot);
      twos += bits >> 52;
      fraction = Doubles((bits & kFraction) | kBias << 52);
    }
    const Doubles exponent =
        Doubles(twos | 0x4330000000000000) - (0x1p52 + static_cast<double>(kBias * m));
    store(half_logs + lane,
          -0.5 * fused(exponent, spread(0x1.62e42fefa39efp-1), logarithm(fraction)));
  }
}

inline void fill_gaps(ComponentLanes group, GapPattern gaps, const double* row, double* scratch,
                      double* out) {
  const Index m = gaps.count;
  const Index d = group.cols;
  for (Index lane = 0; lane < group.count; lane += kWideLanes) {
    const Across<const double> means{group.means, lane};
    const Across<const double> factor{gaps.factor, lane};
    const Across<double> centred{scratch, lane};
    const Across<double> shifts{out, lane};
    for (Index col = 0; col < d; ++col) centred.set(col, row[col] - means[col]);
    for (Index a = 0; a < m; ++a) centred.set(gaps.columns[a], Doubles{});
    for (Index a = 0; a < m; ++a) {
      const Across<const double> precision{group.precisions + gaps.columns[a] * d * kMixturePad,
                                           lane};
      Doubles sums[4] = {};  // Apart, so that they do not wait for each other.
      Index col = 0;
      for (; col + 4 <= d; col += 4) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) sums[i] = fused(precision[col + i], centred[col + i], sums[i]);
      }
      for (; col < d; ++col) sums[0] = fused(precision[col], centred[col], sums[0]);
      Doubles pull = (sums[0] + sums[2]) + (sums[1] + sums[3]);
      for (Index b = 0; b < a; ++b) pull = fused(-factor[a * m + b], shifts[b], pull);
      shifts.set(a, pull);
    }
    for (Index a = m - 1; a >= 0; --a) {
      Doubles shift = shifts[a] * factor[a * m + a];
      for (Index b = m - 1; b > a; --b) shift = fused(-factor[b * m + a], shifts[b], shift);
      shifts.set(a, shift);
    }
    for (Index a = 0; a < m; ++a) shifts.set(a, means[gaps.columns[a]] - shifts[a]);
  }
}

inline void spread_gaps(ComponentLanes group, GapPattern gaps, double* out) {
  const Index m = gaps.count;
  for (Index lane = 0; lane < group.count; lane += kWideLanes) {
    const Across<const double> factor{gaps.factor, lane};
    const Across<double> inverse{out, lane};
    for (Index a = m - 1; a >= 0; --a) {
      for (Index b = m - 1; b >= a; --b) {
        Doubles entry = a == b ? factor[a * m + a] : Doubles{};
        for (Index i = a + 1; i < m; ++i) {
          entry = fused(-factor[i * m + a], inverse[b * m + i], entry);
        }
        inverse.set(a * m + b, entry);
        inverse.set(b * m + a, entry);
      }
    }
  }
}

}  // namespace cofacet::kernels::COFACET_ISA
