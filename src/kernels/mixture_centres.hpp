#pragma once

// The k-means entries of the mixture table, under the rule of simd.hpp.

#include <cofacet/kernels/mixture.hpp>

#include "vector_math.hpp"

namespace cofacet::kernels::COFACET_ISA {

/// Calls `visit(row, centre, squared distances)` for two vectors of rows at a time, with the
/// centres rising.
template <class Visit>
void visit_distances(CentrePanels x, const Visit& visit) {
  constexpr int kCentres = 4;
  for (Index row = 0; row < x.count * kPanel; row += 2 * kFloatLanes) {
    const float* tile = x.values + row / kPanel * kPanel * x.cols + row % kPanel;
    for (Index first = 0; first < x.centre_count; first += kCentres) {
      const float* centres[kCentres];
#pragma GCC unroll 4
      for (int c = 0; c < kCentres; ++c) {
        centres[c] = x.centres + smaller(first + c, x.centre_count - 1) * x.cols;
      }
      Floats sums[kCentres][2] = {};
      for (Index col = 0; col < x.cols; ++col) {
#pragma GCC unroll 2
        for (int v = 0; v < 2; ++v) {
          const auto values = load<Floats>(tile + col * kPanel + v * kFloatLanes);
#pragma GCC unroll 4
          for (int c = 0; c < kCentres; ++c) {
            const Floats z = values - centres[c][col];
            sums[c][v] = fused(z, z, sums[c][v]);
          }
        }
      }
#pragma GCC unroll 4
      for (int c = 0; c < kCentres; ++c) {
        if (first + c < x.centre_count) visit(row, first + c, sums[c]);
      }
    }
  }
}

inline void nearest_centres(CentrePanels x, std::int32_t* labels) {
  Floats least[2] = {};
  Ints nearest[2] = {};
  visit_distances(x, [&](Index row, Index j, const Floats* squares) {
#pragma GCC unroll 2
    for (int v = 0; v < 2; ++v) {
      if (j == 0) least[v] = spread(__builtin_inff());
      nearest[v] = squares[v] < least[v] ? Ints{} + static_cast<std::int32_t>(j) : nearest[v];
      least[v] = smaller(squares[v], least[v]);
      store(labels + row + v * kFloatLanes, nearest[v]);
    }
  });
}

inline void lower_costs(CentrePanels x, const float* weights, const float* costs, float* out,
                        Index stride, double* totals) {
  visit_distances(x, [&](Index row, Index j, const Floats* squares) {
#pragma GCC unroll 2
    for (int v = 0; v < 2; ++v, row += kFloatLanes) {
      store(out + j * stride + row,
            smaller(squares[v] * load<Floats>(weights + row), load<Floats>(costs + row)));
    }
  });
  for (Index j = 0; j < x.centre_count; ++j) {
    Floats sums{};
    for (Index row = 0; row < x.count * kPanel; row += kFloatLanes) {
      sums += load<Floats>(out + j * stride + row);
    }
    totals[j] = lane_sum(sums);
  }
}

}  // namespace cofacet::kernels::COFACET_ISA
