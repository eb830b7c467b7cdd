#pragma once

#include <cofacet/metric/metric_space.hpp>

#include "homology/rips/edge_filtration.hpp"

namespace cofacet::detail {

/// The filtration as a square matrix of keys. Vertex 0 is the centre: the row whose farthest row is
/// nearest. Once all its edges are in, the complex is a cone, and so every class has ended.
class DenseFiltration final : public EdgeFiltration {
 public:
  static constexpr double kBytesPerSquare = 5.5;  ///< Keys, apexes and a band of edges.

  /// `rows` is the shuffled order, and `typical` a typical distance.
  DenseFiltration(MetricSpace space, std::vector<Index> rows, double threshold, double typical,
                  Monitor& monitor);

  [[nodiscard]] Key key(Vertex u, Vertex v) const override { return keys(u)[v]; }
  [[nodiscard]] std::uint64_t fine_key(Vertex u, Vertex v) const override;
  [[nodiscard]] double length(Vertex u, Vertex v) const override;
  [[nodiscard]] Vertex apex(Vertex u, Vertex v) const override;
  void set_apexes(std::span<const kernels::Step> edges,
                  std::span<const std::uint16_t> apexes) override;
  void prefetch(Vertex u, Vertex v) const override;
  [[nodiscard]] Vertex next_common(std::span<const Vertex> clique, Vertex from,
                                   Edge now) const override;
  void collect(Vertex u, Key low, Key high, Buffer<std::uint64_t>& edges) const override;
  [[nodiscard]] KeySample sample_keys() const override;

  /// A row of `words() * kWordBits` keys. The diagonal and the padding are absent.
  [[nodiscard]] const Key* keys(Index u) const { return &keys_[u * stride_]; }
  [[nodiscard]] Index words() const { return ceil_div(size(), kernels::kWordBits); }

 private:
  void fill(const PointCloud& cloud, double threshold, double typical, Monitor& monitor);
  void fill(const DistanceMatrix& matrix, double threshold, double typical, Monitor& monitor);
  void fill(const DistanceGraph& graph, double threshold, double typical, Monitor& monitor);
  template <class ReadRow>
  void fill_rows(double threshold, double typical, Monitor& monitor, const ReadRow& read_row);
  void move_centre_first(Monitor& monitor);

  MetricSpace space_;
  Index stride_;
  Buffer<Key> keys_;
  Buffer<std::uint16_t> apexes_;
  /// The low bits of each reduced distance, in so many dimensions that computing one again is slow.
  Buffer<std::uint32_t> low_bits_;
  Vertex centre_ = 0;  // Where vertex 0 stood when `low_bits_` was filled.
};

}  // namespace cofacet::detail
