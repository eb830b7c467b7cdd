#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <cofacet/core/progress.hpp>
#include <cofacet/linalg/matrix.hpp>
#include <cofacet/metric/neighbor_graph.hpp>

namespace cofacet {

/// The distances from some rows to the *anchors*: the rows that an embedding has placed already.
/// They are computed as they are read. An infinite distance is one that is not known.
class AnchorDistances {
 public:
  /// @throws std::invalid_argument if the clouds differ in dimension or metric.
  AnchorDistances(const PointCloud& rows, const PointCloud& anchors);
  /// From every row of a space to some of them.
  AnchorDistances(const MetricSpace& space, std::span<const Index> anchors);
  /// Of shape (rows, anchors), with NaN or infinity where not known. The view must outlive this.
  /// @throws std::invalid_argument, naming the entry, on a negative distance.
  explicit AnchorDistances(MatrixView distances);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index anchors() const { return anchors_; }
  [[nodiscard]] bool are_of_points() const { return panels_.has_value(); }

  /// Receives a row's number, its distances, which it may overwrite, and the number of the worker.
  using Visit = std::function<void(Index, std::span<double>, int)>;

  /// Visits every row, as `parallel_for` does, and advances `monitor` by one for each.
  void for_each_row(int workers, Monitor& monitor, const Visit& visit) const;

  /// The same, but row i gets only its distances to the anchors after the i-th.
  void for_each_later(int workers, Monitor& monitor, const Visit& visit) const;

  /// The nearest anchors of each row, at most `count`, which should be small.
  /// @throws std::invalid_argument if a row has no known distance.
  [[nodiscard]] NeighborGraph nearest(Index count, Monitor& monitor) const;

 private:
  void walk(bool later, int workers, Monitor& monitor, const Visit& visit) const;
  void read(Index begin, Index end, Index first, double* out, Index stride) const;

  Index rows_;
  Index anchors_;
  std::optional<MetricSpace> space_;
  std::optional<PointPanels> panels_;  // The anchors, if they are points.
  std::vector<Index> columns_;         // The anchors, if they are rows of given distances.
  std::optional<MatrixView> given_;
};

/// Places each row at the affine combination of its five nearest anchors that best rebuilds it, as
/// in locally linear embedding (Roweis and Saul 2000). A copy of an anchor gets that one's place.
/// `coordinates` has a row for each of `anchors`. O(rows anchors) distances.
/// @throws std::invalid_argument if the numbers of anchors differ, or a row has no known distance.
[[nodiscard]] Matrix interpolate(const MetricSpace& anchors, const Matrix& coordinates,
                                 const AnchorDistances& rows, Monitor& monitor);

}  // namespace cofacet
