#pragma once

#include <vector>

#include <cofacet/core/progress.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet {

/// The edges of a minimum spanning forest, shortest first, each with u < v. For points it takes
/// linear memory, and about n log n time in few dimensions, n^2 d in many.
[[nodiscard]] std::vector<WeightedEdge> spanning_forest(const MetricSpace& space, Monitor& monitor);

}  // namespace cofacet
