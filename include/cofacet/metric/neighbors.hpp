#pragma once

#include <span>
#include <vector>

#include <cofacet/core/progress.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet {

struct Neighbors {
  std::vector<Index> positions;   ///< For every row, its neighbour's place among the candidates.
  std::vector<double> distances;  ///< For every row, the distance to it.
};

/// For every row, the k-th nearest of the rows `candidates`, counting from 1. A candidate is its
/// own neighbour, and of equally near ones the earlier comes first. O(n m d) time for m candidates.
/// @throws std::invalid_argument unless 1 <= k <= m; Cancelled.
[[nodiscard]] Neighbors kth_neighbors(const MetricSpace& space, std::span<const Index> candidates,
                                      Index k, Monitor& monitor);

}  // namespace cofacet
