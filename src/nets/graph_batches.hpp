#pragma once

#include <span>
#include <vector>

#include <cofacet/nets/graph_classifier.hpp>

namespace cofacet::detail {

/// Graphs in the form that a net reads, from which batch after batch is put together.
class GraphBatches {
 public:
  /// Takes the columns that `encoding` names, and leaves them unscaled.
  GraphBatches(std::span<const GraphView> graphs, GraphModel model, const NodeEncoding& encoding,
               Monitor& monitor);

  /// Sets the shift and scale of `encoding` from the nodes of these graphs.
  void measure(std::span<const Index> members, NodeEncoding& encoding) const;
  void rescale(const NodeEncoding& encoding);

  /// The values that graph_nets.hpp lists; those of the loss only if there are `labels`, one for
  /// each graph of the whole set. They last until the next call.
  const nn::Feed& batch(std::span<const Index> members, std::span<const Index> labels = {});

  [[nodiscard]] Index nodes(Index graph) const {
    return node_starts_[graph + 1] - node_starts_[graph];
  }

 private:
  /// The rows of one graph's adjacency, with loops for DGCNN.
  struct Rows {
    std::vector<SparseIndex> columns;
    std::vector<float> weights;  ///< Empty if all are 1.
    float squares = 0;
  };

  void add_edges(const GraphView& graph, Index number, const NodeEncoding& encoding,
                 SimpleEdges& simple);
  void add_features(const GraphView& graph, Index number, Index columns);
  void append(Index graph, Index first_node, Index first_entry);

  GraphModel model_;
  Index width_;
  std::vector<Index> node_starts_;
  std::vector<Rows> rows_;
  // For each node of the set:
  Buffer<SparseIndex> row_ends_;
  Buffer<float> means_;
  Buffer<float> features_;

  // The current batch.
  std::vector<Index> offsets_;
  std::vector<Index> labels_;
  Buffer<SparseIndex> starts_;
  Buffer<SparseIndex> columns_;
  Buffer<float> values_;
  Buffer<float> x_;
  Buffer<float> mean_;
  std::vector<float> squares_;
  std::vector<float> per_pair_;
  nn::Feed for_scores_;
  nn::Feed for_loss_;
};

}  // namespace cofacet::detail
