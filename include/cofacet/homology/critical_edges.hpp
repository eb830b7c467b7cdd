#pragma once

// Each Rips birth and death is the length of one edge, through which its gradient reaches two rows.

#include <vector>

#include <cofacet/homology/persistence.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet {

/// The bars of one degree, and the edges whose lengths they are. A birth in degree 0 and an
/// infinite death have none, and get one of length 0 from a row to itself.
struct CriticalBars {
  std::vector<Bar> bars;
  std::vector<WeightedEdge> births;
  std::vector<WeightedEdge> deaths;
};

/// For a diagram of `rips(space)`. Of equally long edges of a simplex it takes the first.
[[nodiscard]] CriticalBars critical_bars(const MetricSpace& space, const Diagram& diagram,
                                         Index degree);

/// A minimum spanning forest, and the two edges of each finite bar from degree 1 to `max_dim`.
/// @throws as `rips` does.
[[nodiscard]] std::vector<WeightedEdge> critical_edges(const MetricSpace& space, Index max_dim,
                                                       Monitor& monitor);

}  // namespace cofacet
