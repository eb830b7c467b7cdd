#pragma once

#include <optional>
#include <vector>

#include <cofacet/metric/neighbor_search.hpp>

namespace cofacet {

/// Where a new point lies.
struct Placement {
  Index stratum;  ///< That of the nearest row if it is within reach, or else -1.
  Index row;      ///< The nearest row, the first of equals; -1 if all are infinitely far.
  double distance;
};

/// Gives new points the stratum of the nearest row. Safe to share between threads.
class StratumFinder {
 public:
  /// `points` is left out if the rows were given by their distances.
  /// @throws std::invalid_argument unless there is a label for each point.
  StratumFinder(const std::optional<PointCloud>& points, std::vector<Index> labels, double reach,
                Monitor& monitor);

  /// Each row of `points` holds a point's coordinates, or else its distances to all the rows.
  /// @throws std::invalid_argument on another number of columns, NaN, an infinite coordinate or a
  /// negative distance; Cancelled.
  [[nodiscard]] std::vector<Placement> place(MatrixView points, Monitor& monitor) const;

 private:
  std::vector<Index> labels_;
  double reach_;
  std::vector<Index> distinct_;           // The first row of each point,
  std::optional<NeighborSearch> search_;  // and the search among those.
};

}  // namespace cofacet
