#include "cluster_fit.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <cofacet/core/union_find.hpp>
#include <cofacet/metric/duplicates.hpp>
#include <cofacet/metric/near_copies.hpp>
#include <cofacet/metric/neighbor_graph.hpp>

#include "row_sets.hpp"
#include "sample.hpp"
#include "views.hpp"

namespace cofacet::detail {
namespace {

constexpr Index kFittedRows = 5000;
/// Above that for landmarks, since a sparse cluster must not be lost.
constexpr double kFarFactor = 3;
constexpr Index kMostColumns = 10;
/// With fewer rows a column than this, a second Gaussian may cost more than even a clear gap
/// gains. So a second look takes only a few principal components.
constexpr Index kRowsPerColumn = 100;
constexpr Index kFewColumns = 3;
constexpr Index kLinks = 10;
/// Between two Gaussians whose density dips by half, about 6% of the links cross.
constexpr double kMostCrossing = 0.09;

Index most_values_in_a_column(const Matrix& points) {
  Index most = 0;
  std::vector<double> values(points.rows());
  for (Index col = 0; col < points.cols() && most < points.rows(); ++col) {
    for (Index row = 0; row < points.rows(); ++row) values[row] = points(row, col);
    std::ranges::sort(values);
    most = std::max<Index>(most, std::ranges::unique(values).begin() - values.begin());
  }
  return most;
}

/// A row that is listed twice is no evidence of a cluster. But on a lattice rows coincide by
/// chance, and there all are kept.
std::vector<Index> without_repeats(const PointCloud& cloud, Monitor& monitor) {
  std::vector<Index> rows = find_duplicates(cloud, monitor).distinct;
  if (std::ssize(rows) < cloud.size() &&
      2 * most_values_in_a_column(take_rows(points_of(cloud), rows)) <= std::ssize(rows)) {
    return all_rows(cloud.size());
  }
  const NeighborSearch search(cloud.select(rows), monitor);
  const double radius = near_copy_radius(search, monitor);
  return radius > 0 ? rows_at(rows, distinct_rows(first_copies(search, radius, monitor))) : rows;
}

/// Spreads the rows that share a value evenly over the stretch that is nearer to it than to any
/// other. Otherwise each point of a lattice, and each class of a label, would be a cluster.
void undo_rounding(Matrix& points, Random& random) {
  std::vector<Index> order = all_rows(points.rows());
  std::vector<double> values;
  for (Index col = 0; col < points.cols(); ++col) {
    std::ranges::sort(order, {}, [&](Index row) { return std::pair(points(row, col), row); });
    values.clear();
    for (const Index row : order) values.push_back(points(row, col));
    for (auto first = values.begin(); first != values.end();) {
      const auto last = std::upper_bound(first, values.end(), *first);
      double below = first == values.begin() ? 0 : *first / 2 - first[-1] / 2;
      double above = last == values.end() ? below : *last / 2 - *first / 2;
      if (below == 0) below = above;
      for (auto tied = first; last - first > 1 && tied != last; ++tied) {
        points(order[tied - values.begin()], col) += (below + above) * random.uniform() - below;
      }
      first = last;
    }
  }
}

/// In many dimensions the density also dips between Gaussians whose rows are mixed up, which only
/// their neighbours show.
std::vector<std::pair<Index, Index>> interwoven(MatrixView points, std::span<const Index> labels,
                                                Index columns, Monitor& monitor) {
  Matrix reduced;
  if (columns > 0) {
    reduced = project(points, principal_components(points, columns, monitor).frame, monitor);
    points = reduced.view();
  }
  std::map<Index, Index> sizes;
  for (const Index label : labels) ++sizes[label];
  const NeighborGraph graph =
      neighbor_graph(PointCloud(points), {.count = std::min(kLinks, points.rows() - 1)}, monitor);
  std::map<std::pair<Index, Index>, double> crossing;
  for (Index row = 0; row < graph.size; ++row) {
    for (const Vertex other : graph.rows_near(row)) {
      const auto [a, b] = std::minmax(labels[row], labels[other]);
      if (a >= 0 && a != b) ++crossing[{a, b}];
    }
  }
  std::vector<std::pair<Index, Index>> pairs;
  for (const auto& [pair, links] : crossing) {
    const Index all = 2 * graph.count * std::min(sizes[pair.first], sizes[pair.second]);
    if (links > kMostCrossing * static_cast<double>(all)) pairs.push_back(pair);
  }
  return pairs;
}

Index count_apart(const GroupFit& fit) {
  UnionFind sets(fit.mixture.n_clusters);
  for (const auto& [a, b] : fit.interwoven) sets.join(a, b);
  Index count = 0;
  for (Vertex group = 0; group < fit.mixture.n_clusters; ++group)
    count += sets.find(group) == group ? 1 : 0;
  return count;
}

}  // namespace

GroupFit fit_groups(MatrixView points, std::optional<bool> standardize, Random random,
                    Monitor& monitor) {
  std::vector<Index> rows = random_rows(points.rows(), kFittedRows, Random(random.bits()));
  Matrix sample = take_rows(points, rows);
  const auto scaled = [&](bool is_standard) {
    const ViewMap map(sample.view(), is_standard ? View::standardized : View::as_given, monitor);
    return map(sample.view(), Metric::euclidean, monitor);
  };
  const auto keep = [&](const std::vector<Index>& kept) {
    rows = rows_at(rows, kept);
    sample = take_rows(sample.view(), kept);
  };
  const bool has_units = standardize.value_or(has_unlike_spreads(sample.view()));
  keep(without_repeats(scaled(has_units), monitor));
  undo_rounding(sample, random);
  keep(inliers(scaled(has_units), kFarFactor, Random(random.bits()), monitor));

  const std::uint64_t seed = random.bits();
  const auto fit_on = [&](Index columns) {
    const MixtureClusterOptions options{
        .standardize = standardize, .max_columns = columns, .seed = seed};
    GroupFit fit{.mixture = mixture_clusters(points, sample.view(), options, monitor),
                 .interwoven = {}};
    if (fit.mixture.n_clusters == 1) return fit;
    const PointCloud fitted = scaled(fit.mixture.standardized);
    fit.interwoven = interwoven(points_of(fitted), rows_at(fit.mixture.labels, rows),
                                fit.mixture.principal_components, monitor);
    return fit;
  };
  GroupFit wide = fit_on(kMostColumns);
  const Index columns = wide.mixture.mixture.n_features();
  if (columns <= kFewColumns || sample.rows() >= kRowsPerColumn * columns) return wide;
  GroupFit narrow = fit_on(kFewColumns);
  return count_apart(narrow) > count_apart(wide) ? std::move(narrow) : std::move(wide);
}

}  // namespace cofacet::detail
