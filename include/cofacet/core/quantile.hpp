#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <cofacet/core/index.hpp>

namespace cofacet {

/// The smallest of the values that at least `fraction` of them do not exceed; 0 if there are none.
[[nodiscard]] inline double quantile(std::vector<double> values, double fraction) {
  if (values.empty()) return 0;
  const auto rank = static_cast<Index>(std::ceil(fraction * static_cast<double>(values.size())));
  const auto place = values.begin() + std::max<Index>(rank - 1, 0);
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace cofacet
