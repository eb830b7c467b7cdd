#pragma once

#include <cofacet/metric/metric_space.hpp>

#include "homology/rips/edge_filtration.hpp"

namespace cofacet::detail {

/// The filtration as sorted lists of neighbours, so that memory follows the number of edges.
class SparseFiltration final : public EdgeFiltration {
 public:
  static constexpr double kBytesPerEdge = 48;

  /// `rows` is the shuffled order.
  SparseFiltration(const MetricSpace& space, std::vector<Index> rows, double threshold,
                   Monitor& monitor);

  [[nodiscard]] Key key(Vertex u, Vertex v) const override;
  [[nodiscard]] double value(Vertex u, Vertex v) const override { return graph_.distance(u, v); }
  [[nodiscard]] double length(Vertex u, Vertex v) const override { return value(u, v); }
  [[nodiscard]] Vertex apex(Vertex u, Vertex v) const override;
  void set_apex(Vertex u, Vertex v, Vertex apex) override;
  [[nodiscard]] Vertex next_common(std::span<const Vertex> clique, Vertex from,
                                   Edge now) const override;
  void collect(Vertex u, Key low, Key high, Buffer<std::uint64_t>& edges) const override;
  [[nodiscard]] KeySample sample_keys() const override;

  [[nodiscard]] const DistanceGraph& graph() const { return graph_; }
  [[nodiscard]] Key key_at(Index entry) const { return keys_[entry]; }
  /// `entry` is the edge's entry at its smaller end.
  void set_apex_at(Index entry, Vertex apex) { apexes_[entry] = apex; }

  /// Starts loading the end of a vertex's row, where its later neighbours are.
  void prefetch(Vertex vertex) const {
    const auto row = graph_.neighbours(vertex);
    for (Index place = std::ssize(row) - 1, lines = 0; place >= 0 && lines < 8;
         place -= 16, ++lines) {
      __builtin_prefetch(&row[place]);
      __builtin_prefetch(&keys_[graph_.first_entry(vertex) + place]);
    }
  }

 private:
  DistanceGraph graph_;
  Buffer<Key> keys_;
  Buffer<Vertex> apexes_;
};

}  // namespace cofacet::detail
