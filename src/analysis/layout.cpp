#include "layout.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <cofacet/linalg/pca.hpp>

#include "picture.hpp"
#include "row_sets.hpp"

namespace cofacet::detail {
namespace {

constexpr Index kMostEdgesLaidOutAgain = 100'000;
constexpr Index kFittedVertices = 10'000;

Matrix in_three_columns(const Matrix& points) {
  Matrix padded(points.rows(), 3);
  for (Index row = 0; row < points.rows(); ++row) {
    std::ranges::copy(points.row(row), padded.row(row).begin());
  }
  return padded;
}

Matrix in_unit_box(Matrix points) {
  double reach = 0;
  for (Index col = 0; col < points.cols(); ++col) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (Index row = 0; row < points.rows(); ++row) {
      low = std::min(low, points(row, col));
      high = std::max(high, points(row, col));
    }
    for (Index row = 0; row < points.rows(); ++row) points(row, col) -= std::midpoint(low, high);
    reach = std::max(reach, high / 2 - low / 2);
  }
  for (double& value : points.values()) value = reach > 0 ? value / reach : 0;
  return points;
}

DistanceGraph graph_of(const Complex& complex, Monitor& monitor) {
  Buffer<WeightedEdge> edges;
  const CellLists& ends = complex.cells(1);
  for (Index edge = 0; edge < ends.size(); ++edge) {
    edges.push_back({ends[edge][0], ends[edge][1], 1});
  }
  // A general complex may join two vertices twice.
  const auto pair_of = [](const WeightedEdge& edge) { return std::pair(edge.u, edge.v); };
  if (complex.kind() == Complex::Kind::kGeneral) {
    std::ranges::sort(edges, {}, pair_of);
    edges.erase(std::ranges::unique(edges, {}, pair_of).begin(), edges.end());
  }
  std::vector<Vertex> order(complex.size(0));
  std::iota(order.begin(), order.end(), Vertex{0});
  return DistanceGraph::from_edges(order, {&edges, 1}, monitor);
}

}  // namespace

Layout::Layout(const Complex& complex, Random random, Monitor& monitor) : complex_(complex) {
  const Matrix* positions = complex.points();
  if (positions == nullptr) {
    graph_ = graph_of(complex, monitor);
    unscaled_ = draw_picture(*graph_, random, monitor);
  } else if (positions->cols() > 3) {
    const Matrix sample =
        take_rows(positions->view(), random_rows(positions->rows(), kFittedVertices, random));
    const PrincipalComponents components = principal_components(sample.view(), 3, monitor);
    unscaled_ = {.coordinates = project(positions->view(), components.frame, monitor),
                 .method = PictureMethod::pca,
                 .share = std::reduce(components.shares.begin(), components.shares.end())};
  } else {
    unscaled_.coordinates = *positions;
  }
  unscaled_.coordinates = in_three_columns(unscaled_.coordinates);
  points_ = in_unit_box(unscaled_.coordinates);
}

Picture Layout::picture(std::span<const double> right, std::span<const double> up,
                        Monitor& monitor) const {
  Frame plane{.origin = {0, 0, 0}, .axes = Matrix(2, 3)};
  std::ranges::copy(right, plane.axes.row(0).begin());
  std::ranges::copy(up, plane.axes.row(1).begin());
  return {.coordinates = project(unscaled_.coordinates.view(), plane, monitor),
          .method = unscaled_.method,
          .share = unscaled_.share};
}

std::optional<Matrix> Layout::around(const CellCycle& cycle, std::span<const Index> corners,
                                     Monitor& monitor) const {
  if (!graph_ || complex_.size(1) > kMostEdgesLaidOutAgain) return std::nullopt;
  Feature feature{.degree = cycle.degree,
                  .simplices = {corners.begin(), corners.end()},
                  .parts = {distinct_rows(corners)},
                  .picture = {},
                  .near = {}};
  draw_feature(*graph_, all_rows(complex_.size(0)), {}, feature, monitor);
  return in_unit_box(in_three_columns(feature.picture));
}

}  // namespace cofacet::detail
