#pragma once

#include <vector>

#include <cofacet/diagram/distances.hpp>

namespace cofacet {

struct DistanceGradient {
  double value = 0;
  std::vector<Bar> by_a;  ///< The derivatives by each row's birth and death.
  std::vector<Bar> by_b;
};

/// `wasserstein` between the finite bars, whatever `options.infinite` says, and its derivatives
/// while the best matching holds. At a kink they are a subgradient, and at distance 0 they are 0.
/// @throws std::invalid_argument as `wasserstein` does.
[[nodiscard]] DistanceGradient wasserstein_gradient(Bars a, Bars b,
                                                    WassersteinOptions options = {});

}  // namespace cofacet
