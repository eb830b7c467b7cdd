#include "homology/rips/sweep.hpp"

#include <cmath>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/random.hpp>
#include <cofacet/metric/typical_distance.hpp>

#include "homology/rips/band_sweep.hpp"
#include "homology/rips/dense_filtration.hpp"
#include "homology/rips/patch_sweep.hpp"

namespace cofacet::detail {
namespace {

struct Survey {
  double edges;
  double typical;
};

/// Estimates the number of edges from random pairs.
Survey survey(const MetricSpace& space, double threshold) {
  const Index n = size_of(space);
  Random random(0);
  std::vector<double> within;
  const Index draws = std::min<Index>(n, 1 << 16) / 4 + 16;
  for (Index draw = 0; draw < draws; ++draw) {
    const Index i = random.below(n);
    const double distance = distance_in(space, i, (i + 1 + random.below(n - 1)) % n);
    if (distance <= threshold && std::isfinite(distance)) within.push_back(distance);
  }
  // A few chance hits among very many pairs must not pass for more edges than fit in memory.
  const double share =
      within.size() < 16 ? 0 : static_cast<double>(within.size()) / static_cast<double>(draws);
  return {share * static_cast<double>(n) * static_cast<double>(n - 1) / 2,
          typical_distance(std::ssize(within), [&](Index i) { return within[i]; })};
}

void require_room(Index n, double edges, bool dense, double bytes) {
  const auto work =
      concat("persistence of ", n, " rows with about ", std::llround(edges), " edges");
  require_memory(bytes, work);
  if (dense && n > kMostWalkVertices) {
    throw OutOfMemory(concat(work, " needs ", std::llround(bytes / 1e9),
                             " GB, and is past the limit of ", kMostWalkVertices,
                             " rows for so dense a graph."));
  }
}

void sweep_sparse(SparseFiltration& filtration, Reduction& reduction, Route route,
                  Monitor& monitor) {
  constexpr Index kFewVertices = 2048;
  const Index n = filtration.size();
  const auto edges = static_cast<double>(filtration.graph().edge_count());
  if (route == Route::sparse_bands || (route == Route::automatic && n <= kFewVertices)) {
    return sweep_bands(filtration, reduction, monitor);
  }
  // Bitsets may take about 8 bytes an edge.
  const Index most = std::clamp<Index>(std::llround(8 * std::sqrt(edges)), 8192, kMostWalkVertices);
  const Patches patches = make_patches(
      filtration.graph(), route == Route::hubs ? std::llround(2 * edges) / n + 1 : most, monitor);
  // In many dimensions neighbourhoods hardly overlap, and each edge is gathered many times over.
  const double bands_cost = edges * static_cast<double>(n) / 512;
  if (route == Route::automatic && n <= std::min(2 * most, kMostWalkVertices) &&
      bands_cost < patches.entries) {
    return sweep_bands(filtration, reduction, monitor);
  }
  sweep_patches(filtration, patches, reduction, monitor);
}

}  // namespace

Swept sweep(const MetricSpace& space, double threshold, int max_dim, PrimeField field, Route route,
            Monitor& monitor) {
  constexpr Index kTiny = 256;
  const Index n = size_of(space);
  const auto [edges, typical] = survey(space, threshold);
  const double dense_bytes =
      DenseFiltration::kBytesPerSquare * static_cast<double>(n) * static_cast<double>(n);
  const double sparse_bytes = SparseFiltration::kBytesPerEdge * edges;
  const bool dense = route == Route::automatic ? n <= kTiny || dense_bytes < 1.5 * sparse_bytes
                                               : route == Route::dense;
  if (n > kTiny) require_room(n, edges, dense, dense ? dense_bytes : sparse_bytes);

  // Shuffled, the first vertex of a set is a fair apex whatever the order of the input.
  std::vector<Index> rows = Random(0).permutation(n);
  Swept swept;
  if (dense) {
    swept.filtration =
        std::make_unique<DenseFiltration>(space, std::move(rows), threshold, typical, monitor);
    Reduction reduction(*swept.filtration, max_dim, field, swept.pairing, monitor);
    sweep_bands(*swept.filtration, reduction, monitor);
  } else {
    auto filtration =
        std::make_unique<SparseFiltration>(space, std::move(rows), threshold, monitor);
    Reduction reduction(*filtration, max_dim, field, swept.pairing, monitor);
    sweep_sparse(*filtration, reduction, route, monitor);
    swept.filtration = std::move(filtration);
  }
  return swept;
}

}  // namespace cofacet::detail
