#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <cofacet/core/memory.hpp>
#include <cofacet/core/progress.hpp>
#include <cofacet/kernels/neighbors.hpp>
#include <cofacet/metric/point_cloud.hpp>

namespace cofacet::detail {

/// Rows of coordinates in the units of some cloud's `coordinates`.
struct Coordinates {
  const double* values;
  Index size;
  Index dimension;

  [[nodiscard]] const double* row(Index i) const { return values + i * dimension; }
};

/// Storage for the candidates of several queries.
class CandidateLists {
 public:
  /// Each list can take `room` candidates.
  CandidateLists(Index count, Index room, Index dimension);
  CandidateLists(const CandidateLists&) = delete;
  CandidateLists& operator=(const CandidateLists&) = delete;

  /// Empties a list, lifts its bound, and returns where its query's coordinates go.
  float* reset(Index i);
  [[nodiscard]] kernels::Candidates& operator[](Index i) { return lists_[i]; }
  [[nodiscard]] std::span<kernels::Candidates* const> first(Index count) const {
    return std::span(pointers_).first(count);
  }

 private:
  Index dimension_;
  Buffer<float> points_;
  Buffer<float> values_;
  Buffer<Vertex> places_;
  std::vector<kernels::Candidates> lists_;
  std::vector<kernels::Candidates*> pointers_;
};

/// A cloud rounded to floats and sorted into the cells of a few steps of k-means. Floats only ever
/// shortlist: `round` and `precision` bound what they lose.
class Cells {
 public:
  using Lists = std::span<kernels::Candidates* const>;

  Cells(const PointCloud& cloud, std::uint64_t seed, Monitor& monitor);

  [[nodiscard]] Index count() const { return count_; }
  /// The cell's points fill the panels from `first_panel(cell)` to `first_panel(cell + 1)`.
  [[nodiscard]] Index first_panel(Index cell) const { return first_panels_[cell]; }
  [[nodiscard]] Index row_at(Vertex place) const { return rows_[place]; }
  /// The cell of each of the cloud's rows.
  [[nodiscard]] std::span<const Vertex> homes() const { return homes_; }

  /// Writes a point as floats. With a point of the cloud at the length L from it, rounding both
  /// changes L by at most the result plus `precision() * L`, the arithmetic included.
  float round(const double* point, float* out) const;
  [[nodiscard]] float precision() const { return precision_; }
  /// Converts between the kernels' values and lengths, which obey the triangle inequality.
  [[nodiscard]] float length_of(float value) const;
  [[nodiscard]] float value_of(float length) const { return squared() ? length * length : length; }
  /// No point of the cell is nearer than this length to a query at `value` from its centre.
  [[nodiscard]] float gap(Index cell, float value) const;

  /// Adds the candidates among the cloud's panels [first, end).
  void gather_points(Lists lists, Index first, Index end) const;
  /// Fills fresh lists with the value to every centre, in order.
  void gather_centres(Lists lists) const;

  struct Nearest {
    Vertex cell;
    float value;
  };
  /// For the given rows, or for all if none are given.
  [[nodiscard]] std::vector<Nearest> nearest_centres(Coordinates points,
                                                     std::span<const Index> rows,
                                                     Monitor& monitor) const;

 private:
  [[nodiscard]] bool squared() const { return norm_ == kernels::Norm::sum_of_squares; }
  void choose_frame(Coordinates points, std::span<const Index> sample);
  void move_centres(Coordinates points, std::span<const Index> rows,
                    std::span<const Nearest> nearest);
  void fill_panels(Coordinates points, Monitor& monitor);
  /// Puts a point at a place of some panels.
  void put(const float* point, Index place, Buffer<float>& panels) const;

  kernels::Norm norm_;
  Index dimension_;
  Index count_;
  float precision_;
  std::vector<double> origin_;
  double scale_ = 1;
  Buffer<float> centres_;  // In panels, filled up with NaN, as each cell's points are.
  Buffer<float> panels_;
  std::vector<Index> first_panels_;
  std::vector<Vertex> rows_;
  std::vector<Vertex> homes_;
  std::vector<float> radii_;
};

}  // namespace cofacet::detail
