#pragma once

#include <functional>
#include <span>
#include <variant>
#include <vector>

#include <cofacet/complex/graph_set.hpp>
#include <cofacet/core/progress.hpp>
#include <cofacet/forest/forest.hpp>

namespace cofacet {

/// The weight of an edge whose ends have x and y neighbours: the sum of these factors, each times
/// its function. They must be 0 or more, and not all 0.
struct DegreeWeights {
  double max = 0;         ///< max(x, y)
  double min = 0;         ///< min(x, y)
  double sum = 0;         ///< x + y
  double squares = 0;     ///< x^2 + y^2
  double difference = 0;  ///< |x - y| + 1
};

/// The graph's own weights. Without any, each is 1.
struct GivenWeights {};

/// From the lesser and the greater degree to a weight. It is called once for each pair that
/// occurs, on the calling thread, which then does all the work.
using DegreeFunction = std::function<double(Index, Index)>;

/// Vertices enter at 0, and an edge at half its weight, which must be positive and finite.
using EdgeWeighting = std::variant<DegreeWeights, GivenWeights, DegreeFunction>;

/// Each edge of the graph once, in lexicographic order, with the height at which it enters.
/// @throws std::invalid_argument on a bad edge or weight.
[[nodiscard]] std::vector<WeightedEdge> edge_heights(const GraphView& graph,
                                                     const EdgeWeighting& weight,
                                                     const ProgressCallback& progress = {});

/// The persistence forest of a graph, whose nodes are its leaves. Its loops never die.
/// @throws std::invalid_argument on a bad edge or weight.
[[nodiscard]] Forest graph_forest(const GraphView& graph,
                                  const EdgeWeighting& weight = DegreeWeights{.max = 1},
                                  const ProgressCallback& progress = {});

struct GraphForestOptions {
  EdgeWeighting weight = DegreeWeights{.max = 1};
  // The columns of the result's `x`, in this order:
  bool features = false;  ///< The graph's own at the leaves, and zeros above.
  bool loops = false;     ///< dim H1 of the node's component at its height.
  bool heights = false;
  bool directed = false;  ///< Whether a learner should pass messages only upwards.
  ProgressCallback progress = {};
};

struct GraphForests {
  /// The nodes of each graph come first, as the leaves. Each edge joins a child to its parent.
  GraphSet forests;
  Index edges_before = 0;  ///< In all the graphs, without loops and repeats.
};

/// The merge forests of many graphs, as graphs to learn from (Burkin). A forest has under twice as
/// many edges as its graph has nodes. About linear time, on all threads.
/// @throws std::invalid_argument, naming the first graph that has a bad edge or weight.
[[nodiscard]] GraphForests graph_forests(std::span<const GraphView> graphs,
                                         const GraphForestOptions& options = {});

}  // namespace cofacet
