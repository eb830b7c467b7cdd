#pragma once

#include <span>
#include <vector>

#include <cofacet/nets/graph_classifier.hpp>

#include "nets/message_graph.hpp"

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

  [[nodiscard]] Index rows(Index graph) const { return graphs_[graph].rows(); }

 private:
  void append(const MessageGraph& graph, Index first_row, Index first_entry);
  void feed_loss(std::span<const Index> members, std::span<const Index> labels);

  GraphModel model_;
  Index width_;
  std::vector<MessageGraph> graphs_;

  // The current batch.
  std::vector<Index> offsets_;
  std::vector<Index> counts_;
  std::vector<Index> labels_;
  Buffer<SparseIndex> starts_;
  Buffer<SparseIndex> columns_;
  Buffer<float> values_;
  Buffer<float> x_;
  std::vector<float> means_;
  std::vector<float> squares_;
  std::vector<float> per_pair_;
  nn::Feed for_scores_;
  nn::Feed for_loss_;
};

}  // namespace cofacet::detail
