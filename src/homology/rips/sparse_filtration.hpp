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
  [[nodiscard]] std::uint64_t fine_key(Vertex u, Vertex v) const override {
    return fine_key_at(find(u, v));
  }
  [[nodiscard]] double length(Vertex u, Vertex v) const override {
    return graph_.length(find(u, v));
  }
  [[nodiscard]] Vertex apex(Vertex u, Vertex v) const override;
  void set_apexes(std::span<const kernels::Step> edges,
                  std::span<const std::uint16_t> apexes) override;
  [[nodiscard]] Vertex next_common(std::span<const Vertex> clique, Vertex from,
                                   Edge now) const override;
  void collect(Vertex u, Key low, Key high, Buffer<std::uint64_t>& edges) const override;
  [[nodiscard]] KeySample sample_keys() const override;

  void prefetch(Vertex u, Vertex v) const override;

  [[nodiscard]] const DistanceGraph& graph() const { return graph_; }
  [[nodiscard]] Key key_at(Index entry) const { return slots_[entry].key; }
  [[nodiscard]] std::uint64_t fine_key_at(Index entry) const {
    return std::bit_cast<std::uint64_t>(graph_.length(entry));
  }
  /// `entry` is the edge's entry at its smaller end.
  void set_apex_at(Index entry, Vertex apex) { slots_[entry].apex = apex; }

  /// The first entry of `u` whose neighbour is at least `v`, or the end of its entries.
  [[nodiscard]] Index lower_entry(Vertex u, Vertex v) const {
    Index entry = guess_entry(u, v);
    __builtin_prefetch(slots_.data() + entry);
    while (entry > graph_.first_entry(u) && neighbours_[entry - 1] >= v) --entry;
    while (entry < graph_.end_entry(u) && neighbours_[entry] < v) ++entry;
    return entry;
  }

  /// The entry of `v` among those of `u`, or -1.
  [[nodiscard]] Index find(Vertex u, Vertex v) const {
    const Index entry = lower_entry(u, v);
    return entry < graph_.end_entry(u) && neighbours_[entry] == v ? entry : -1;
  }

  /// Starts loading a vertex's later neighbours and their keys.
  void prefetch_later(Vertex u) const {
    const Index first = guess_entry(u, u);
    for (Index entry = first; entry < std::min(first + 96, graph_.end_entry(u)); entry += 8) {
      __builtin_prefetch(&neighbours_[entry]);
      __builtin_prefetch(&slots_[entry]);
    }
  }

 private:
  struct Slot {
    Key key;
    Vertex apex;
  };

  /// The vertices are shuffled, so a row's are spread evenly. The guess is mostly within a cache
  /// line of the mark, where a binary search would wait for several in turn.
  [[nodiscard]] Index guess_entry(Vertex u, Vertex v) const {
    const std::uint64_t degree = graph_.neighbours(u).size();
    return graph_.first_entry(u) + static_cast<Index>(degree * (v * spacing_ >> 32) >> 31);
  }

  DistanceGraph graph_;
  const Vertex* neighbours_;
  std::uint64_t spacing_;  // 2^63 / size()
  Buffer<Slot> slots_;
};

}  // namespace cofacet::detail
