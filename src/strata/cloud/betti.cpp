#include <algorithm>
#include <cmath>

#include <cofacet/core/threads.hpp>
#include <cofacet/homology/rips.hpp>

#include "strata/cloud/pieces.hpp"
#include "strata/cloud/views.hpp"

namespace cofacet::detail {
namespace {

/// Each point that has no earlier chosen one within `gap`.
std::vector<Index> thin(const MetricSpace& space, double gap, Monitor& monitor) {
  const NeighborSearch search(space, monitor);
  NeighborSearch::Ball ball(search, gap);
  std::vector<bool> covered(search.size());
  std::vector<Index> chosen;
  for (Index row = 0; row < search.size(); ++row) {
    if (covered[row]) continue;
    if (chosen.size() % 64 == 0) monitor.poll();
    chosen.push_back(row);
    for (const Neighbor& neighbor : ball.around(row)) covered[neighbor.row] = true;
  }
  return chosen;
}

}  // namespace

void estimate_betti(const NeighborSearch& search, double radius, Pieces& pieces, Monitor& monitor) {
  const auto* cloud = std::get_if<PointCloud>(&search.space());
  for (std::size_t i = 0; i < pieces.strata.size(); ++i) {
    CloudStratum& stratum = pieces.strata[i];
    const MetricSpace core = subspace(search.space(), pieces.cores[i], monitor);
    // A subset of d coordinates has no homology in degree d.
    const Index top = std::min<Index>(
        stratum.dimension, cloud != nullptr ? cloud->dimension() - 1 : stratum.dimension);
    const Persistence persistence = rips(subspace(core, thin(core, radius / 3, monitor), monitor),
                                         {.max_dim = top, .threshold = 1.5 * radius}, monitor);
    stratum.betti.assign(stratum.dimension + 1, 0);
    for (int degree = 0; degree <= top; ++degree) {
      stratum.betti[degree] = std::ranges::count_if(persistence.bars(degree), [&](const Bar& bar) {
        return bar.birth <= radius && std::isinf(bar.death);
      });
    }
  }
}

}  // namespace cofacet::detail
