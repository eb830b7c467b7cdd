#include <algorithm>
#include <limits>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/kernels/neighbors.hpp>
#include <cofacet/metric/neighbor_graph.hpp>

#include "leaf_search.hpp"

namespace cofacet {
namespace {

using kernels::kPanel;
constexpr Index kMostDimensions = 6;
constexpr Index kMostRank = 64;

std::vector<double> by_leaves(const PointCloud& cloud, Index rank, Monitor& monitor) {
  const KdTree tree(cloud, monitor);
  std::vector<double> distances(cloud.size());
  monitor.begin("finding neighbours", tree.leaf_count());
  parallel_ranges(tree.leaf_count(), 16, monitor, [&](Index begin, Index end) {
    std::vector<double> kept(rank * kPanel);
    for (Index leaf = begin; leaf < end; ++leaf) {
      std::ranges::fill(kept, std::numeric_limits<double>::infinity());
      const auto last = std::span(kept).last(kPanel).first(tree.leaf_size(leaf));
      detail::search_around_leaf(tree, leaf, [&](const detail::LeafBlock& block, Index other) {
        kernels::active().neighbors->keep_least(block.data(), tree.leaf_size(other), rank,
                                                kept.data());
        return std::ranges::max(last);
      });
      for (Index i = 0; i < std::ssize(last); ++i) {
        distances[tree.rows()[leaf * kPanel + i]] = cloud.expand(last[i]);
      }
    }
    monitor.advance(end - begin);
  });
  return distances;
}

}  // namespace

std::vector<double> core_distances(const MetricSpace& space, Index min_samples, Monitor& monitor) {
  const Index n = size_of(space);
  if (min_samples < 1 || min_samples > n) {
    reject("min_samples must be from 1 to the number of rows (n_samples = ", n, "), got ",
           min_samples, ".");
  }
  if (min_samples == 1) return std::vector<double>(n);
  const auto* cloud = std::get_if<PointCloud>(&space);
  if (cloud != nullptr && cloud->dimension() <= kMostDimensions && min_samples <= kMostRank) {
    return by_leaves(*cloud, min_samples, monitor);
  }
  const NeighborGraph near = neighbor_graph(space, {.count = min_samples - 1}, monitor);
  std::vector<double> distances(n);
  for (Index row = 0; row < n; ++row) distances[row] = near.distances_from(row).back();
  return distances;
}

}  // namespace cofacet
