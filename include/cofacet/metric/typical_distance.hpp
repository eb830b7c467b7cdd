#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <cofacet/core/quantile.hpp>

namespace cofacet {

/// The median of a sample of the positive, finite numbers among `entry(0)` to `entry(count - 1)`,
/// or 0 if it meets none. The largest often stands for "no edge", so it is left out however often
/// it occurs; if the sample holds nothing else, it counts for at most 1.
template <class Entry>
[[nodiscard]] double typical_distance(Index count, const Entry& entry) {
  constexpr Index kSample = 500;
  std::vector<double> sample;
  for (Index i = 0; i < std::min(count, kSample); ++i) {
    // A large prime as the stride keeps the sample off any one column or diagonal.
    const double value = entry(count <= kSample ? i : i * 2654435761 % count);
    if (value > 0 && std::isfinite(value)) sample.push_back(value);
  }
  const double largest = quantile(sample, 1);
  std::erase(sample, largest);
  return sample.empty() ? std::min(largest, 1.0) : quantile(std::move(sample), 0.5);
}

}  // namespace cofacet
