#pragma once

#include <span>
#include <vector>

#include <cofacet/core/progress.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet {

/// The edges of a minimum spanning forest, shortest first, each with u < v. For points it takes
/// linear memory, and about n log n time in few dimensions, n^2 d in many.
[[nodiscard]] std::vector<WeightedEdge> spanning_forest(const MetricSpace& space, Monitor& monitor);

/// The same where an edge counts as no shorter than the `floors` of its two ends: one distance for
/// each row. A row with an infinite floor joins nothing.
/// @throws std::invalid_argument unless there is a floor >= 0 for each row, or none at all.
[[nodiscard]] std::vector<WeightedEdge> spanning_forest(const MetricSpace& space,
                                                        std::span<const double> floors,
                                                        Monitor& monitor);

}  // namespace cofacet
