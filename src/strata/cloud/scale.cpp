#include "strata/cloud/scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <cofacet/core/threads.hpp>

namespace cofacet::detail {
namespace {

constexpr Index kProbes = 200;
constexpr std::array<Index, 9> kRungs = {23, 32, 45, 64, 91, 128, 181, 256, 362};
constexpr Index kTolerance = 4;         // Probes by which a rung may fall short of the best.
constexpr double kRadiusPerRung = 1.2;  // On a surface.

std::vector<Index> probes_of(Index size) {
  std::vector<Index> probes(kProbes);
  for (Index i = 0; i < kProbes; ++i) probes[i] = i * size / kProbes;
  return probes;
}

Index count_stable(const Signatures& a, const Signatures& b) {
  Index stable = 0;
  for (Index i = 0; i < kProbes; ++i) {
    stable += a.kinds[i] == PointKind::regular && std::ranges::equal(a.of(i), b.of(i));
  }
  return stable;
}

/// For each rung k, the probes' median distance to their k-th nearest other point, while finite.
std::vector<double> rung_radii(const NeighborSearch& search, std::span<const Index> probes,
                               Monitor& monitor) {
  const Index rungs = std::ranges::upper_bound(kRungs, search.size() / 2) - kRungs.begin();
  if (rungs == 0) return {};
  std::vector<std::array<double, kProbes>> distances(rungs);
  parallel_ranges(kProbes, 4, monitor, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const std::vector<Neighbor> nearest = search.nearest(probes[i], kRungs[rungs - 1] + 1);
      for (Index rung = 0; rung < rungs; ++rung) {
        distances[rung][i] = kRungs[rung] < std::ssize(nearest)
                                 ? nearest[kRungs[rung]].distance
                                 : std::numeric_limits<double>::infinity();
      }
    }
  });
  std::vector<double> radii;
  for (auto& rung : distances) {
    std::ranges::sort(rung);
    // Smoothing can make points coincide, and the radius must stay positive.
    const double median = std::max(rung[kProbes / 2 - 1] / 2 + rung[kProbes / 2] / 2,
                                   std::numeric_limits<double>::min());
    if (std::isfinite(median)) radii.push_back(median);
  }
  return radii;
}

}  // namespace

Scale choose_scale(const LocalTest& test, Monitor& monitor) {
  const std::vector<Index> probes = probes_of(test.search().size());
  monitor.begin("choosing the radius", kProbes * std::ssize(kRungs));
  const std::vector<double> radii = rung_radii(test.search(), probes, monitor);
  if (radii.size() < 2) return {};
  std::vector<Index> stable;
  std::size_t chosen = 0;
  Signatures below = test.run(probes, {radii[0]}, monitor);
  for (const double radius : std::span(radii).subspan(1)) {
    Signatures above = test.run(probes, {radius}, monitor);
    stable.push_back(count_stable(below, above));
    below = std::move(above);
    while (stable[chosen] < stable.back() - kTolerance) ++chosen;
    if (stable[chosen] >= kProbes - kTolerance) break;  // No later rung can displace it.
  }
  return {radii[chosen + 1], kRungs[chosen + 1], static_cast<double>(stable[chosen]) / kProbes};
}

double score_of(const LocalTest& test, const Shell& shell, Monitor& monitor) {
  const std::vector<Index> probes = probes_of(test.search().size());
  monitor.begin("scoring the radius", 2 * kProbes);
  const Signatures found = test.run(probes, shell, monitor);
  const Index stable = count_stable(
      found, shell.inner ? found : test.run(probes, {shell.radius / kRadiusPerRung}, monitor));
  return static_cast<double>(stable) / kProbes;
}

}  // namespace cofacet::detail
