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

  /// From lists of edges that are known to be distinct, finite and not loops.
  static DistanceGraph from_edges(Index size, std::span<const Buffer<WeightedEdge>> parts,
                                  Monitor& monitor);

  [[nodiscard]] Index size() const { return static_cast<Index>(rows_->start.size()) - 1; }
  [[nodiscard]] Index edge_count() const { return rows_->start.back() / 2; }

  /// In rising order.
  [[nodiscard]] std::span<const Vertex> neighbours(Index v) const {
    return {rows_->neighbours.data() + first_entry(v),
            rows_->neighbours.data() + first_entry(v + 1)};
  }

  /// Each edge has an entry at both ends. Those of `v` start here, in the order of `neighbours`.
  [[nodiscard]] Index first_entry(Index v) const { return rows_->start[v]; }
  [[nodiscard]] double length(Index entry) const { return rows_->lengths[entry]; }
  [[nodiscard]] std::span<const double> lengths() const { return rows_->lengths; }
  /// The entry of `v` among those of `u`, or -1.
  [[nodiscard]] Index find(Index u, Index v) const {
    const Index entry = first_entry(u) + count_below(u, v);
    return entry < first_entry(u + 1) && rows_->neighbours[entry] == v ? entry : -1;
  }
  /// How many neighbours of `u` are less than `v`.
  [[nodiscard]] Index count_below(Index u, Index v) const {
    const auto row = neighbours(u);
    if (row.empty()) return 0;
    // Without branches, which a binary search mispredicts half the time.
    Index low = 0;
    for (Index count = std::ssize(row); count > 1; count -= count / 2) {
      low += count / 2 & -static_cast<Index>(row[low + count / 2] < v);
    }
    return low + static_cast<Index>(row[low] < v);
  }

  /// Infinite where there is no edge.
  [[nodiscard]] double distance(Index u, Index v) const;

  /// Each edge of at most `radius` once, with u < v.
  [[nodiscard]] Buffer<WeightedEdge> edges(double radius) const;

 private:
  struct Rows {
    Buffer<Index> start;
    Buffer<Vertex> neighbours;
    Buffer<double> lengths;
  };
  explicit DistanceGraph(Rows rows);
  static Rows sorted_rows(Index size, std::span<const Buffer<WeightedEdge>> parts,
                          Monitor& monitor);

  std::shared_ptr<const Rows> rows_;
};

}  // namespace cofacet
