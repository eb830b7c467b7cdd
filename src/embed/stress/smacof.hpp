#pragma once

#include <cofacet/embed/mds.hpp>

#include "pair_table.hpp"
#include "ranked_pairs.hpp"

namespace cofacet::detail {

/// Lowers the loss of a table by majorisation. All lengths are in the table's unit.
class Smacof {
 public:
  struct Fit {
    Matrix points;
    PairSums sums = {};  ///< Of `points`.
    Index iterations = 0;
    bool converged = false;
  };

  /// The table must outlive this, and its known pairs connect its rows.
  Smacof(PairTable& table, MdsLoss loss, Monitor& monitor);

  [[nodiscard]] Fit run(Matrix start, Index max_iter, double eps);

  /// The squared errors of `points`, whatever the loss.
  [[nodiscard]] PairSums stress(const Matrix& points);

  /// See `MdsMap::curve`. It belongs to the points last given to `stress`.
  [[nodiscard]] Matrix curve() const { return ranks_ ? ranks_->curve() : Matrix(); }

 private:
  PairSums evaluate(const Matrix& points, Matrix& pulls);
  Matrix guttman_transform(Matrix points, const Matrix& pulls);

  PairTable& table_;
  MdsLoss loss_;
  Monitor& monitor_;
  std::optional<RankedPairs> ranks_;
  Buffer<double> degrees_;  // Each row's weights, summed. Empty if all weights are 1.
};

/// Places each of the map's own anchors against the others, starting from the nearest of them.
[[nodiscard]] Matrix place_anew(const MdsMap& map, const MetricSpace& anchors, Monitor& monitor);

/// The target that `MdsMap::curve` gives a distance. It is linear between and beyond the knots.
[[nodiscard]] double along_curve(const Matrix& curve, double distance);

}  // namespace cofacet::detail
