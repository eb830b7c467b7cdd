#include <cofacet/diagram/gradient.hpp>

#include <algorithm>
#include <cmath>

namespace cofacet {
namespace {

struct Move {
  double length;
  Bar slope;  ///< Of the length, by the two differences.
};

Move measure(Bar difference, double ground) {
  const double longer = std::max(std::abs(difference.birth), std::abs(difference.death));
  if (longer == 0) return {0, {0, 0}};
  // Relative to the longer one, no power overflows, and an infinite power is 0 or 1.
  const double x = std::abs(difference.birth) / longer;
  const double y = std::abs(difference.death) / longer;
  const double sum = std::pow(x, ground) + std::pow(y, ground);
  const double norm = std::pow(sum, 1 / ground);
  const auto slope = [&](double size, double signed_size) {
    return size == 0 ? 0 : std::copysign(std::pow(size, ground - 1) * norm / sum, signed_size);
  };
  return {longer * norm, {slope(x, difference.birth), slope(y, difference.death)}};
}

}  // namespace

DistanceGradient wasserstein_gradient(Bars a, Bars b, WassersteinOptions options) {
  options.infinite = {.drop = true};
  const Matching matching = wasserstein_matching(a, b, options);
  DistanceGradient result{matching.distance, std::vector<Bar>(a.size()),
                          std::vector<Bar>(b.size())};
  if (matching.distance == 0) return result;

  const auto for_each_move = [&](const auto& visit) {
    for (std::size_t k = 0; k < matching.pairs.size(); k += 2) {
      const Index i = matching.pairs[k];
      const Index j = matching.pairs[k + 1];
      if (i >= 0 && j >= 0) {
        visit(i, j, measure({a[i].birth - b[j].birth, a[i].death - b[j].death}, options.ground));
        continue;
      }
      // The way to the middle is shortest, so that the middle moves too adds nothing.
      const double half =
          i >= 0 ? a[i].death / 2 - a[i].birth / 2 : b[j].birth / 2 - b[j].death / 2;
      visit(i, j, measure({-half, half}, options.ground));
    }
  };
  double longest = 0;
  for_each_move([&](Index, Index, const Move& move) { longest = std::max(longest, move.length); });
  if (longest == 0) return result;
  double sum = 0;
  for_each_move([&](Index, Index, const Move& move) {
    sum += std::pow(move.length / longest, options.order);
  });
  const double factor = std::pow(sum, 1 / options.order) / sum;
  for_each_move([&](Index i, Index j, const Move& move) {
    const double weight = factor * std::pow(move.length / longest, options.order - 1);
    if (i >= 0) result.by_a[i] = {weight * move.slope.birth, weight * move.slope.death};
    if (j >= 0) result.by_b[j] = {-weight * move.slope.birth, -weight * move.slope.death};
  });
  return result;
}

}  // namespace cofacet
