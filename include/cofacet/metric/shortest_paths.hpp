#pragma once

#include <vector>

#include <cofacet/core/progress.hpp>
#include <cofacet/metric/distance_graph.hpp>

namespace cofacet {

/// The length of the shortest path from `source` to every vertex; infinite where there is none.
/// Dijkstra's algorithm, in O(edges log edges) time.
/// @throws std::invalid_argument if `source` is no vertex; Cancelled.
[[nodiscard]] std::vector<double> shortest_paths(const DistanceGraph& graph, Index source,
                                                 Monitor& monitor);

}  // namespace cofacet
