#pragma once

// The matrix through which a graph network gathers from neighbours.

#include <cstdint>
#include <span>
#include <variant>

#include <cofacet/linalg/sparse.hpp>

namespace cofacet {

/// A view of the caller's undirected graph. An edge may be listed in either direction or in both;
/// one that is listed several times has the mean of its weights, and a weight of 0 is no edge.
struct EdgeListView {
  Index n_nodes = 0;                     ///< Counts the nodes without an edge too.
  std::span<const Index> ends;           ///< Two nodes for each edge.
  std::span<const double> weights = {};  ///< One for each edge, or empty for ones.
};

/// The same as a square matrix in compressed sparse rows, whose columns may be in any order.
struct AdjacencyView {
  std::span<const SparseIndex> starts;
  std::span<const SparseIndex> columns;
  std::span<const double> weights = {};
};

/// Either form, or no graph.
using AnyGraphView = std::variant<std::monostate, EdgeListView, AdjacencyView>;

/// D holds the row sums of A, and 1/0 is 0.
enum class NeighborScaling : std::uint8_t {
  kSymmetric,  ///< D^-1/2 A D^-1/2.
  kMean,       ///< D^-1 A.
  kSum,        ///< A.
};

struct ConvolutionOptions {
  NeighborScaling scaling = NeighborScaling::kSymmetric;
  /// Give a loop of weight 1 to each node that has none.
  bool self_loops = true;
  ProgressCallback progress = {};
};

/// By default D^-1/2 (A + I) D^-1/2, of Kipf and Welling (2017). Linear time.
/// @throws std::invalid_argument, naming the edge, on a node out of range or a weight that is
/// negative or not finite.
[[nodiscard]] SparseMatrix gcn_operator(const AnyGraphView& graph,
                                        const ConvolutionOptions& options = {});

}  // namespace cofacet
