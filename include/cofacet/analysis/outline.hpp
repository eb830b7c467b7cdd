#pragma once

// Forests that are small enough to draw. The longest branches of a plain forest are single stray
// vertices, so here a vertex enters only once its component holds 1% of them all.

#include <cofacet/complex/graph_set.hpp>
#include <cofacet/forest/forest.hpp>

namespace cofacet {

/// The most leaves of an outline, unless it has more trees.
inline constexpr Index kOutlineLeaves = 24;

struct GraphOutline {
  Forest forest;  ///< With a bar for each loop of its trees.
  /// Whether each edge enters at its weight. Otherwise it does as in `graph_forest`, which is the
  /// case unless the graph has weights, and they are positive, finite and not all equal.
  bool by_weights = false;
};

/// About linear time.
/// @throws std::invalid_argument on a bad edge; Cancelled.
[[nodiscard]] GraphOutline outline_graph(const GraphView& graph, Monitor& monitor);

}  // namespace cofacet
