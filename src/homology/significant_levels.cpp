#include <algorithm>
#include <cmath>
#include <numeric>

#include <cofacet/homology/significance.hpp>

namespace cofacet {

std::vector<Index> significant_levels(std::span<const Bar> bars, double spread, Index samples) {
  constexpr Index kBelow = 20;
  constexpr double kStep = 1.4;
  constexpr double kFalseAlarms = 0.002;
  constexpr double kShareOfSpread = 0.1;
  const auto length = [&](Index i) {
    return i < std::ssize(bars) ? bars[i].death - bars[i].birth : 0.0;
  };
  Index infinite = 0;
  while (std::isinf(length(infinite))) ++infinite;
  Index above = infinite;
  const Index most = std::min(std::ssize(bars), infinite + std::max<Index>(10, samples / 200));
  for (Index next = infinite + 1; next <= most; ++next) {
    if (length(next - 1) < kShareOfSpread * spread) break;
    if (length(next - 1) < kStep * length(next)) continue;
    double scale = 0;
    for (Index i = 0; i < kBelow; ++i) scale += (length(next + i) - length(next + kBelow)) / kBelow;
    if (length(next - 1) - length(next) > -std::log(kFalseAlarms) * scale) above = next;
  }
  std::vector<Index> significant(above);
  std::iota(significant.begin(), significant.end(), Index{0});
  return significant;
}

}  // namespace cofacet
