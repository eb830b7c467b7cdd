#pragma once

#include <cstdint>
#include <vector>

#include <cofacet/nets/graph_classifier.hpp>

namespace cofacet::detail {

/// One graph as a net reads it: its matrix A in compressed rows, and the features of each row.
struct MessageGraph {
  std::vector<SparseIndex> starts;
  std::vector<SparseIndex> columns;
  std::vector<float> values;  ///< Empty if all are 1.
  std::vector<float> x;
  std::vector<SparseIndex> counts;  ///< DGCNN: the nodes that each row stands for.
  std::vector<float> means;         ///< DiffPool: 1 / the sum of each row, or 0.
  float squares = 0;                ///< DiffPool: the sum of the squares of the entries.

  [[nodiscard]] Index rows() const { return std::ssize(starts) - 1; }
};

/// @throws OutOfMemory if a sparse matrix cannot number so many rows or entries.
void check_messages(Index count);

/// Makes graph after graph, with the same scratch space.
class MessageGraphMaker {
 public:
  MessageGraphMaker(GraphModel model, const NodeEncoding& encoding);

  /// The features are not yet scaled. @throws std::invalid_argument, naming graph `number`.
  [[nodiscard]] MessageGraph operator()(const GraphView& graph, Index number, Monitor& monitor);

 private:
  void list_messages(const GraphView& graph);
  void copy_features(const GraphView& graph, Index number);
  void add_degrees(Index number);
  void refine_colours(Monitor& monitor);
  void number_colours(std::vector<SparseIndex>& counts);
  [[nodiscard]] MessageGraph quotient();
  [[nodiscard]] float row_mean(Index row) const;

  GraphModel model_;
  Index columns_;
  Index width_;
  SimpleEdges simple_;
  MessageGraph whole_;
  std::vector<double> strengths_;
  std::vector<std::uint64_t> colours_;
  std::vector<std::uint64_t> next_colours_;
  std::vector<SparseIndex> table_;
  std::vector<SparseIndex> row_of_;      // Of each node, in the quotient.
  std::vector<SparseIndex> first_node_;  // Of each row of the quotient.
  std::vector<SparseIndex> places_;
  std::vector<SparseIndex> merged_columns_;
  std::vector<float> merged_values_;
};

}  // namespace cofacet::detail
