#pragma once

#include <functional>
#include <span>

#include <cofacet/metric/neighbor_graph.hpp>
#include <cofacet/metric/neighbor_search.hpp>

namespace cofacet::detail {

/// Receives a query's number and its neighbours, nearest first, on any thread.
using FoundNeighbors = std::function<void(Index, std::span<const Neighbor>)>;

/// Finds the `options.count` rows of `cloud` nearest to each of `queries`, which may be the cloud
/// itself, by comparing them with whole cells of it. The exact search skips only cells that are too
/// far. The approximate one visits as many of the nearest cells as hold 97% of the true neighbours
/// of a sample. Returns whether the result is exact.
bool search_cells(const PointCloud& cloud, const PointCloud& queries,
                  const NeighborGraphOptions& options, Monitor& monitor,
                  const FoundNeighbors& found);

}  // namespace cofacet::detail
