#pragma once

#include <span>

#include <cofacet/core/progress.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet {

/// The graph of the pairs at most `radius` apart. Its vertex i is the row `order[i]`, where `order`
/// is a permutation. Memory follows the number of edges; points are searched with a k-d tree.
[[nodiscard]] DistanceGraph radius_graph(const MetricSpace& space, double radius,
                                         std::span<const Index> order, Monitor& monitor);

}  // namespace cofacet
