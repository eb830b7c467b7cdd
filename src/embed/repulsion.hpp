#pragma once

#include <array>
#include <span>
#include <vector>

#include <cofacet/core/memory.hpp>
#include <cofacet/core/progress.hpp>
#include <cofacet/embed/affinities.hpp>
#include <cofacet/kernels/tsne.hpp>
#include <cofacet/linalg/matrix.hpp>

namespace cofacet::detail {

/// Points in one to three dimensions, or vectors at them, laid out as kernels/tsne.hpp asks.
class MapPoints {
 public:
  /// All zero.
  MapPoints(Index size, Index dimension)
      : size_(size), dimension_(dimension), values_(size * width()) {}
  /// `points` less `origin`.
  MapPoints(MatrixView points, std::span<const double> origin);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index dimension() const { return dimension_; }
  [[nodiscard]] int axes() const { return dimension_ <= 2 ? 2 : 3; }
  [[nodiscard]] Index width() const { return dimension_ <= 2 ? 2 : 4; }
  [[nodiscard]] float* row(Index i) { return values_.data() + i * width(); }
  [[nodiscard]] const float* row(Index i) const { return values_.data() + i * width(); }

  /// Makes row `order[i]` the i-th.
  void renumber(std::span<const Vertex> order);

 private:
  Index size_;
  Index dimension_;
  std::vector<float> values_;
};

/// Sums over all pairs of a moving map by a balanced k-d tree (Barnes and Hut 1986). A cell acts as
/// one point on a whole leaf if its longest side is at most `angle` times their distance.
class Repulsion {
 public:
  Repulsion(const MapPoints& points, Monitor& monitor);

  /// Sorts the points into cells afresh. Sums are right without it, but grow slower as points move.
  void rebuild(const MapPoints& points, Monitor& monitor);
  /// Whether the work lost to stale cells has reached the cost of `rebuild`.
  [[nodiscard]] bool is_stale() const;

  /// The rows in the tree's order, in which near ones lie together.
  [[nodiscard]] std::span<const Vertex> order() const { return order_; }
  /// Says that the caller has renumbered its rows by `order()`.
  void adopt_order();

  /// Fits the cells to the points' present places.
  void refresh(const MapPoints& points, double angle, Monitor& monitor);
  [[nodiscard]] kernels::MapTree tree() const;

  /// Writes each point's sum of t^2 (y_i - y_j), and returns Z, the sum of t over all i != j.
  double repel(const MapPoints& points, double angle, MapPoints& forces, Monitor& monitor);

 private:
  struct Box {
    std::array<float, 3> low;
    std::array<float, 3> high;
  };
  void refresh_leaf(const MapPoints& points, Index leaf);

  int axes_;
  std::vector<Vertex> order_;
  std::vector<kernels::MapCell> cells_;  // Level after level.
  std::vector<Index> level_starts_;
  std::vector<Vertex> leaf_cells_;
  std::vector<Box> boxes_;
  std::vector<float> leaves_;
  std::vector<float> group_boxes_;
  std::vector<Buffer<std::uint32_t>> scratch_;  // For each worker.
  Index least_work_ = 0;                        // Of one sum since the last rebuild.
  Index lost_work_ = 0;
  Index age_ = 0;
};

/// One coordinate's step of descent with momentum. Its gain grows while the gradient keeps pushing
/// the way it moves (Jacobs 1988). Returns the new velocity.
inline float accelerate(float& velocity, float& gain, float gradient, float rate) {
  const auto onward = static_cast<float>((gradient < 0) != (velocity < 0));
  gain = (0.8F + 0.2F * onward) * gain + (0.01F + 0.19F * onward);
  return velocity = 0.8F * velocity - rate * gain * gradient;
}

/// The Kullback-Leibler divergence of a map whose Z is known.
[[nodiscard]] double divergence(const Affinities& p, const MapPoints& points, double z,
                                Monitor& monitor);

}  // namespace cofacet::detail
