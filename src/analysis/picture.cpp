#include "picture.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <cofacet/analysis/cycle_view.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/linalg/mds.hpp>
#include <cofacet/metric/shortest_paths.hpp>

#include "quantile.hpp"
#include "row_sets.hpp"
#include "views.hpp"

namespace cofacet::detail {
namespace {

constexpr Index kFittedRows = 10'000;
/// MDS measures from as many anchors as keep their distances to all rows within this many numbers.
constexpr Index kAnchorDistances = 10'000'000;
constexpr Index kMinAnchors = 10;
constexpr Index kMaxAnchors = 200;
constexpr Index kCycleAnchors = 24;
constexpr Index kCycleDimension = 6;

/// Coordinates whose Euclidean distances resemble the cloud's: unit rows, if it measures angles.
MatrixView coordinates_of(const PointCloud& cloud) {
  return {measures_angles(cloud.metric()) ? cloud.coordinates(0) : cloud.points().data(),
          cloud.size(), cloud.dimension()};
}

/// Shape (anchors, rows): the distances, or in a graph the shortest paths. Rows that are never
/// joined count as half again as far apart as any others.
Matrix distances_from(const MetricSpace& space, std::span<const Index> anchors,
                      std::span<const Index> rows, Monitor& monitor) {
  Matrix result(std::ssize(anchors), std::ssize(rows));
  monitor.begin("drawing", result.rows());
  parallel_ranges(result.rows(), 1, monitor, [&](Index i, Index /*end*/) {
    const auto out = result.row(i).begin();
    if (const auto* graph = std::get_if<DistanceGraph>(&space)) {
      const std::vector<double> lengths = shortest_paths(*graph, anchors[i], monitor);
      std::ranges::transform(rows, out, [&](Index row) { return lengths[row]; });
    } else {
      std::ranges::transform(rows, out,
                             [&](Index row) { return distance_in(space, anchors[i], row); });
    }
    monitor.advance(1);
  });
  const auto is_infinite = [](double distance) { return std::isinf(distance); };
  double longest = 0;
  for (const double distance : result.values()) {
    if (!is_infinite(distance)) longest = std::max(longest, distance);
  }
  std::ranges::replace_if(result.values(), is_infinite, longest > 0 ? 1.5 * longest : 1);
  return result;
}

Picture picture_of_points(const PointCloud& cloud, Random random, Monitor& monitor) {
  const MatrixView points = coordinates_of(cloud);
  if (points.cols() == 1 || (points.cols() == 2 && !measures_angles(cloud.metric()))) {
    return {.coordinates = project(points, column_plane(points.cols()), monitor)};
  }
  const Matrix fitted = take_rows(points, random_rows(points.rows(), kFittedRows, random));
  const PrincipalComponents components = principal_components(fitted.view(), 2, monitor);
  const double share = components.shares[0] + components.shares[1];
  return {.coordinates = project(points, components.frame, monitor),
          .method = PictureMethod::pca,
          .share = share > 0 ? std::min(share, 1.0) : 1};
}

/// The distance of each point from the plane, onto which it falls at `shadows`.
std::vector<double> heights(const Matrix& points, const Frame& plane, const Matrix& shadows) {
  std::vector<double> result(points.rows());
  for (Index row = 0; row < points.rows(); ++row) {
    for (Index col = 0; col < points.cols(); ++col) {
      const double foot = plane.origin[col] + shadows(row, 0) * plane.axes(0, col) +
                          shadows(row, 1) * plane.axes(1, col);
      result[row] = std::hypot(result[row], points(row, col) - foot);
    }
  }
  return result;
}

/// A loop keeps a slab that holds its own rows. A void keeps a thin slice, to show it hollow.
std::vector<std::uint8_t> near_plane(const std::vector<double>& height, const Matrix& shadows,
                                     std::span<const Index> members, Index degree) {
  std::vector<double> own;
  double width = 0;
  for (const Index member : members) {
    own.push_back(height[member]);
    width = std::max(width, std::hypot(shadows(member, 0) - shadows(members[0], 0),
                                       shadows(member, 1) - shadows(members[0], 1)));
  }
  const double cutoff =
      degree == 1 ? std::max(1.25 * quantile(own, 1), 0.1 * width) : quantile(own, 0.3);
  std::vector<std::uint8_t> near(height.size());
  std::ranges::transform(height, near.begin(), [&](double value) { return value <= cutoff; });
  return near;
}

/// MDS places a far row anywhere, so nearness is judged by the distances themselves.
std::vector<std::uint8_t> near_anchors(const Matrix& distances, std::span<const Index> anchors) {
  double width = 0;
  for (const Index anchor : anchors) width = std::max(width, distances(0, anchor));
  std::vector<std::uint8_t> near(distances.cols());
  for (Index i = 0; i < distances.rows(); ++i) {
    for (Index row = 0; row < distances.cols(); ++row) {
      if (distances(i, row) <= width / 3) near[row] = 1;
    }
  }
  return near;
}

/// Up to `count` of the feature's rows, evenly spaced along its parts.
std::vector<Index> spaced_rows(const Feature& feature, Index count) {
  std::vector<Index> rows;
  for (const auto& part : feature.parts) rows.insert(rows.end(), part.begin(), part.end());
  std::vector<Index> spaced(count);
  for (Index i = 0; i < count; ++i) spaced[i] = rows[i * std::ssize(rows) / count];
  return distinct_rows(spaced);
}

}  // namespace

Picture draw_picture(const MetricSpace& space, Random random, Monitor& monitor) {
  if (const auto* cloud = std::get_if<PointCloud>(&space)) {
    return picture_of_points(*cloud, random, monitor);
  }
  const Index size = size_of(space);
  const std::vector<Index> anchors =
      random_rows(size, std::clamp(kAnchorDistances / size, kMinAnchors, kMaxAnchors), random);
  Scaling scaling =
      landmark_mds(distances_from(space, anchors, all_rows(size), monitor).view(), anchors, 2);
  const bool is_graph = std::holds_alternative<DistanceGraph>(space);
  return {.coordinates = std::move(scaling.coordinates),
          .method = is_graph ? PictureMethod::graph_mds : PictureMethod::mds,
          .share = scaling.share};
}

void draw_feature(const MetricSpace& space, std::span<const Index> shown, Feature& feature,
                  Monitor& monitor) {
  const auto* cloud = std::get_if<PointCloud>(&space);
  Matrix points;
  if (cloud != nullptr) {
    points = take_rows(coordinates_of(*cloud), shown);
  } else {
    const std::vector<Index> anchors = spaced_rows(feature, kCycleAnchors);
    const Matrix distances = distances_from(space, anchors, shown, monitor);
    const std::vector<Index> places = positions_in(shown, anchors);
    points = landmark_mds(distances.view(), places, kCycleDimension).coordinates;
    feature.near = near_anchors(distances, places);
  }
  const std::vector<Index> simplices = positions_in(shown, feature.simplices);
  const Frame plane = cycle_plane(points.view(), simplices, feature.degree, monitor);
  feature.picture = project(points.view(), plane, monitor);
  if (cloud != nullptr) {
    feature.near = near_plane(heights(points, plane, feature.picture), feature.picture,
                              distinct_rows(simplices), feature.degree);
  }
}

}  // namespace cofacet::detail
