#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <cofacet/core/progress.hpp>
#include <cofacet/metric/kd_tree.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet {

struct Neighbor {
  double distance;
  Index row;
  /// Nearer first, and of equally near rows the earlier.
  friend bool operator<(const Neighbor& a, const Neighbor& b) {
    return a.distance < b.distance || (a.distance == b.distance && a.row < b.row);
  }
};

/// Finds the rows near a row, without storing a graph. Points are searched with a k-d tree.
/// A row is its own neighbour, and an infinitely far row is none. Safe to share between threads.
class NeighborSearch {
 public:
  NeighborSearch(MetricSpace space, Monitor& monitor);

  [[nodiscard]] const MetricSpace& space() const { return space_; }
  [[nodiscard]] Index size() const { return size_of(space_); }

  /// One thread's searches at one radius.
  class Ball {
   public:
    Ball(const NeighborSearch& search, double radius);
    /// The rows at most the radius from `row`, in a fixed order. Valid until the next call.
    [[nodiscard]] std::span<const Neighbor> around(Index row);

   private:
    void find_leaves_by_boxes(Index leaf);
    void find_leaves_by_spheres(Index place);

    const NeighborSearch* search_;
    double bound_;
    Index leaf_ = -1;
    std::vector<KdTree::Node> runs_;  // The leaves within reach, of all of `leaf_` if that is set.
    std::vector<double> reaches_;     // For each leaf, the reduced distance its centre may have.
    std::vector<double> to_centres_;
    std::vector<Index> leaves_;
    std::vector<Neighbor> found_;
  };

  /// Calls `visit(i, neighbours, worker)` with the ball around each `rows[i]`, as `parallel_for`
  /// does, and advances `monitor` by one for each.
  using Visit = std::function<void(Index, std::span<const Neighbor>, int)>;
  void for_each_ball(std::span<const Index> rows, double radius, int workers, Monitor& monitor,
                     const Visit& visit) const;

  /// The `count` nearest rows, or all if there are fewer, nearest first.
  [[nodiscard]] std::vector<Neighbor> nearest(Index row, Index count) const;

  /// The same for a row of another cloud. The space must be points, with its metric and dimension.
  [[nodiscard]] std::vector<Neighbor> nearest(const PointCloud& others, Index row,
                                              Index count) const;

 private:
  void enclose_leaves();
  [[nodiscard]] std::vector<Neighbor> nearest_to(const double* coordinates, Index count) const;
  void scan(Index row, double radius, std::vector<Neighbor>& found) const;

  MetricSpace space_;
  std::shared_ptr<const KdTree> tree_;  // Null for distances.
  std::vector<Vertex> places_;          // Each row's place in the tree.
  // In many dimensions the boxes of two leaves are seldom far apart, so each point picks its own
  // leaves, first by the spheres around them.
  std::shared_ptr<const PointPanels> centres_;
  std::vector<double> spreads_;  // The reduced radius of each sphere.
};

}  // namespace cofacet
