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

// One probe in eight goes first. If so few of them are stable, the rest would be wasted on noise.
constexpr Index kPilots = 25;
constexpr Index kHopeless = 5;

/// Evenly spaced rows, the pilots first.
std::vector<Index> probes_of(Index size) {
  constexpr Index kStep = kProbes / kPilots;
  std::vector<Index> probes(kProbes);
  for (Index i = 0; i < kProbes; ++i) {
    probes[i] = (i % kPilots * kStep + i / kPilots) * size / kProbes;
  }
  return probes;
}

/// Extends `dims` to the first `count` probes: the dimension of each that is regular, else 0.
void probe(const LocalTest& test, std::span<const Index> probes, Index count, const Shell& shell,
           std::vector<int>& dims, Monitor& monitor) {
  const auto rows = probes.first(count).subspan(dims.size());
  const Signatures found = test.run(rows, shell, monitor, Counting::until_singular);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    dims.push_back(found.kinds[i] == PointKind::regular ? found.dimension(i) : 0);
  }
}

Index count_stable(std::span<const int> a, std::span<const int> b) {
  Index stable = 0;
  for (std::size_t i = 0; i < a.size(); ++i) stable += a[i] > 0 && a[i] == b[i];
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
  std::vector<std::vector<int>> dims(radii.size());
  // Stops once a rung that is within the tolerance of the best has `enough` stable probes.
  const auto climb = [&](Index count, Index tolerance, Index enough) {
    std::vector<Index> stable;
    std::size_t chosen = 0;
    probe(test, probes, count, {radii[0]}, dims[0], monitor);
    for (std::size_t rung = 1; rung < radii.size(); ++rung) {
      probe(test, probes, count, {radii[rung]}, dims[rung], monitor);
      stable.push_back(count_stable(dims[rung - 1], dims[rung]));
      while (stable[chosen] < stable.back() - tolerance) ++chosen;
      if (stable[chosen] >= enough) break;
    }
    return Scale{radii[chosen + 1], kRungs[chosen + 1],
                 static_cast<double>(stable[chosen]) / static_cast<double>(count)};
  };
  const Scale rough = climb(kPilots, 0, kHopeless + 1);
  if (rough.score <= static_cast<double>(kHopeless) / kPilots) return rough;
  return climb(kProbes, kTolerance, kProbes - kTolerance);
}

double score_of(const LocalTest& test, const Shell& shell, Monitor& monitor) {
  const std::vector<Index> probes = probes_of(test.search().size());
  monitor.begin("scoring the radius", 2 * kProbes);
  std::vector<int> at;
  std::vector<int> below;
  probe(test, probes, kProbes, shell, at, monitor);
  if (!shell.inner) probe(test, probes, kProbes, {shell.radius / kRadiusPerRung}, below, monitor);
  return static_cast<double>(count_stable(at, shell.inner ? at : below)) / kProbes;
}

}  // namespace cofacet::detail
