#include <algorithm>
#include <cmath>
#include <numeric>

#include <cofacet/homology/significance.hpp>

namespace cofacet {
namespace {

double length_of(std::span<const Bar> bars, Index i) {
  return i < std::ssize(bars) ? bars[i].death - bars[i].birth : 0;
}

/// The mean step in length above the first of these bars, if they are noise with an exponential
/// tail. That is their mean excess over a later one.
double tail_scale(std::span<const Bar> noise) {
  constexpr Index kTail = 10;
  const double longest = length_of(noise, 0);
  double excess = 0;
  for (Index i = 0; i < kTail; ++i) excess += length_of(noise, i) - length_of(noise, kTail);
  // A few bars say little about their tail, and tied ones only that values are rounded.
  double scale = std::max(excess / kTail, longest / (2 * std::sqrt(noise.size())));
  constexpr double kTied = 1 - 1e-6;
  if (length_of(noise, 2) >= kTied * longest) {
    const auto shorter = std::ranges::partition_point(
        noise, [&](const Bar& bar) { return bar.death - bar.birth >= kTied * longest; });
    scale = std::max(scale, (longest - length_of(noise, shorter - noise.begin())) / 2);
  }
  return scale;
}

/// How many of the finite bars lie above the last step in length that the rest does not explain.
Index above_last_step(std::span<const Bar> bars, double spread, Index samples) {
  constexpr double kStep = 1.3;
  constexpr double kFalseAlarms = 0.004;
  constexpr double kShareOfSpread = 0.15;
  constexpr double kShareWithoutNoise = 0.3;
  // Noise has a bar for every few samples, and features are far rarer.
  const Index rare = samples / 200;
  const Index count = std::ssize(bars);
  if (count > 0 && count <= std::max<Index>(rare, 2) &&
      length_of(bars, count - 1) >= kShareWithoutNoise * spread) {
    return count;
  }
  Index above = 0;
  for (Index next = 1; next < count && next <= std::max<Index>(rare, 10); ++next) {
    const double upper = length_of(bars, next - 1);
    const double lower = length_of(bars, next);
    if (upper < kShareOfSpread * spread) break;
    if (upper >= kStep * lower &&
        upper - lower > -std::log(kFalseAlarms) * tail_scale(bars.subspan(next))) {
      above = next;
    }
  }
  return above;
}

}  // namespace

std::vector<Index> significant_levels(std::span<const Bar> bars, double spread, Index samples) {
  Index infinite = 0;
  while (std::isinf(length_of(bars, infinite))) ++infinite;
  std::vector<Index> significant(infinite +
                                 above_last_step(bars.subspan(infinite), spread, samples));
  std::iota(significant.begin(), significant.end(), Index{0});
  return significant;
}

}  // namespace cofacet
