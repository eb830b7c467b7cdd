#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <cofacet/core/quantile.hpp>

namespace cofacet {

/// The median of a sample of the positive, finite numbers among `entry(0)` to `entry(count - 1)`,
/// or 0 if it meets none. If it is also their largest, it may well be a huge number that stands for
/// "no edge", and counts for at most 1.
template <class Entry>
[[nodiscard]] double typical_distance(Index count, const Entry& entry) {
  constexpr Index kSample = 500;
  std::vector<double> sample;
  for (Index i = 0; i < std::min(count, kSample); ++i) {
    // A large prime as the stride keeps the sample off any one column or diagonal.
    const double value = entry(count <= kSample ? i : i * 2654435761 % count);
    if (value > 0 && std::isfinite(value)) sample.push_back(value);
  }
  const double median = quantile(sample, 0.5);
  return median == quantile(sample, 1) ? std::min(median, 1.0) : median;
}

}  // namespace cofacet
