#pragma once

#include <memory>
#include <span>

#include <cofacet/core/index.hpp>
#include <cofacet/core/memory.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet {

struct WeightedEdge {
  Vertex u;
  Vertex v;
  double length;
};

/// Checked distances between some pairs; the others are never joined. It owns its numbers, 24 bytes
/// an edge, and never changes, so copies are free.
class DistanceGraph {
 public:
  /// From the entries of a sparse matrix with `size` rows, in any order. A pair may be given in
  /// either triangle or in both, and then must agree as in DistanceMatrix; entries are never added.
  /// A stored zero is an edge, and a stored infinity is none.
  /// @throws std::invalid_argument, naming the entry, on an index out of range, NaN, a negative
  /// distance, entries that disagree, or a non-zero diagonal.
  static DistanceGraph from_entries(Index size, std::span<const Index> rows,
                                    std::span<const Index> cols, std::span<const double> distances,
                                    const ProgressCallback& progress = {});

  /// From lists of edges that are known to be distinct, finite and not loops. `layout` lists every
  /// vertex, in the order in which they should lie in memory: near ones together is fastest.
  static DistanceGraph from_edges(std::span<const Vertex> layout,
                                  std::span<const Buffer<WeightedEdge>> parts, Monitor& monitor);

  [[nodiscard]] Index size() const { return std::ssize(rows_->extents); }
  [[nodiscard]] Index edge_count() const { return std::ssize(rows_->lengths) / 2; }

  /// In rising order.
  [[nodiscard]] std::span<const Vertex> neighbours(Index v) const {
    return {rows_->neighbours.data() + first_entry(v), rows_->neighbours.data() + end_entry(v)};
  }

  /// Each edge has an entry at both ends. Those of `v` start here, in the order of `neighbours`.
  [[nodiscard]] Index first_entry(Index v) const { return rows_->extents[v].begin; }
  [[nodiscard]] Index end_entry(Index v) const { return rows_->extents[v].end; }
  [[nodiscard]] double length(Index entry) const { return rows_->lengths[entry]; }
  /// For all entries, the neighbour and the length.
  [[nodiscard]] std::span<const Vertex> ends() const { return rows_->neighbours; }
  [[nodiscard]] std::span<const double> lengths() const { return rows_->lengths; }

  /// Infinite where there is no edge.
  [[nodiscard]] double distance(Index u, Index v) const;

  /// Each edge of at most `radius` once, with u < v.
  [[nodiscard]] Buffer<WeightedEdge> edges(double radius) const;

 private:
  struct Extent {
    Index begin;
    Index end;
  };
  struct Rows {
    Buffer<Extent> extents;
    Buffer<Vertex> neighbours;
    Buffer<double> lengths;
  };
  explicit DistanceGraph(Rows rows);
  static Rows sorted_rows(std::span<const Vertex> layout,
                          std::span<const Buffer<WeightedEdge>> parts, Monitor& monitor);

  std::shared_ptr<const Rows> rows_;
};

}  // namespace cofacet
