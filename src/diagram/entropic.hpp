#pragma once

#include <span>
#include <vector>

#include "diagram/split.hpp"

namespace cofacet::detail {

/// The squared Euclidean distance to the diagonal.
[[nodiscard]] inline double squared_height(Bar bar) {
  return std::max(2 * half_length(bar) * half_length(bar), std::numeric_limits<double>::min());
}

struct EntropicCost {
  double value = 0;
  bool converged = true;
  std::vector<Bar> gradient_a;  ///< At constant epsilon.
  std::vector<Bar> gradient_b;
};

/// The cost of the smoothed transport between finite bars (docs/distances.md), before the bias is
/// taken off. It is quicker if `a` and `b` are one and the same span.
[[nodiscard]] EntropicCost entropic_cost(std::span<const RowBar> a, std::span<const RowBar> b,
                                         double epsilon, const SinkhornOptions& options,
                                         Monitor& monitor);

}  // namespace cofacet::detail
