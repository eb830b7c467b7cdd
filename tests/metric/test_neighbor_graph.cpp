// Neighbour graphs against trying all pairs.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <stdexcept>
#include <tuple>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/random.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/linalg/matrix.hpp>
#include <cofacet/metric/neighbor_graph.hpp>
#include <cofacet/metric/neighbor_search.hpp>

#include "samples.hpp"

namespace cofacet {
namespace {

Matrix table(Index rows, Index cols, const std::function<double(Index, Random&)>& entry) {
  Random random(rows);
  Matrix points(rows, cols);
  for (Index i = 0; i < rows; ++i) {
    for (double& value : points.row(i)) value = entry(i, random);
  }
  return points;
}

/// The `count` nearest to `row` among the first `known` rows, but for itself.
std::vector<Neighbor> slow_nearest(const MetricSpace& space, Index row, Index known, Index count) {
  std::vector<Neighbor> all;
  for (Index j = 0; j < known; ++j) {
    if (j != row) all.push_back({distance_in(space, row, j), j});
  }
  std::partial_sort(all.begin(), all.begin() + count, all.end());
  all.resize(count);
  return all;
}

/// Checks every seventh row. With `first`, the graph's rows are those from there on.
void check_exact(const NeighborGraph& graph, const MetricSpace& space, Index first = 0) {
  for (Index i = 0; i < graph.size; i += 7) {
    const auto wanted = slow_nearest(space, first + i, first > 0 ? first : graph.size, graph.count);
    BOOST_REQUIRE(std::ranges::equal(graph.distances_from(i), wanted, {}, {}, &Neighbor::distance));
    BOOST_REQUIRE(std::ranges::equal(graph.rows_near(i), wanted, {}, {}, &Neighbor::row));
  }
}

BOOST_AUTO_TEST_SUITE(neighbor_graphs)

BOOST_AUTO_TEST_CASE(every_shape_and_metric_is_exact) {
  Monitor monitor;
  Index variant = 0;
  for (const auto shape : samples::kShapes) {
    for (const Metric metric : {Metric::euclidean, Metric::manhattan, Metric::chebyshev,
                                Metric::cosine, Metric::correlation}) {
      ++variant;
      const MetricSpace space =
          samples::cloud(shape, 500 + 11 * variant, 5 + variant % 4 * 3, variant, metric);
      check_exact(neighbor_graph(space, {.count = 1 + variant % 3 * 40}, monitor), space);
    }
  }
  for (const MetricSpace& space :
       {MetricSpace(samples::random_matrix(90, 40, 0)),
        MetricSpace(samples::cloud(samples::Shape::gaussian, 90, 2, 0)),
        MetricSpace(samples::cloud(samples::Shape::gaussian, 90, 9, 0))}) {
    for (const Index count : {3, 89}) {
      check_exact(neighbor_graph(space, {.count = count}, monitor), space);
    }
  }
}

BOOST_AUTO_TEST_CASE(floats_decide_nothing) {
  const std::vector<std::function<double(Index, Random&)>> entries = {
      [](Index i, Random& random) { return 1e9 * static_cast<double>(i % 2) + random.normal(); },
      [](Index i, Random& random) { return (i == 7 ? 1e40 : 1) * random.normal(); },
      [](Index /*i*/, Random& random) { return 1e-200 * random.normal(); },
      [](Index /*i*/, Random& random) { return std::exp(10 * random.normal()); },
      [](Index /*i*/, Random& random) { return static_cast<double>(random.below(2)); },
      [](Index i, Random& /*random*/) { return static_cast<double>(i % 3); },
      [](Index /*i*/, Random& random) {
        return static_cast<double>(random.below(2)) + 1e-10 * random.normal();
      }};
  Monitor monitor;
  for (const auto& entry : entries) {
    const Matrix points = table(900, 10, entry);
    for (const Metric metric : {Metric::euclidean, Metric::chebyshev}) {
      const MetricSpace space = PointCloud(points.view(), metric);
      check_exact(neighbor_graph(space, {.count = 12}, monitor), space);
    }
  }
}

BOOST_AUTO_TEST_CASE(new_points_find_their_nearest) {
  Monitor monitor;
  for (const Index d : {2, 12}) {
    const Matrix points = table(1100, d, [](Index i, Random& random) {
      return std::round(3 * random.normal()) * (i == 1007 ? 1e30 : 1);
    });
    const PointCloud known({points.row(0).data(), 1000, d});
    const PointCloud fresh({points.row(1000).data(), 100, d});
    check_exact(nearest_rows(known, fresh, 25, monitor), PointCloud(points.view()), 1000);
  }
}

BOOST_AUTO_TEST_CASE(missing_distances_leave_a_row_short) {
  Monitor monitor;
  const std::vector<double> distances = {2, std::numeric_limits<double>::infinity(), 1};
  const NeighborGraph graph = nearest_rows({distances.data(), 1, 3}, 3, monitor);
  BOOST_TEST(std::ranges::equal(graph.rows, std::vector<Vertex>{2, 0, kNoVertex}));
  BOOST_CHECK_THROW(std::ignore = nearest_rows({distances.data(), 1, 3}, 4, monitor),
                    std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(the_approximate_search_keeps_its_recall_on_any_threads) {
  Monitor monitor;
  for (const Metric metric : {Metric::euclidean, Metric::manhattan}) {
    const MetricSpace space = samples::cloud(samples::Shape::gaussian, 8000, 12, 1, metric);
    const NeighborGraphOptions options{.count = 10, .method = NeighborMethod::approximate};
    const NeighborGraph graph = neighbor_graph(space, options, monitor);
    const NeighborGraph truth = neighbor_graph(space, {.count = 10}, monitor);
    Index found = 0;
    for (Index i = 0; i < graph.size; ++i) {
      const double radius = truth.distances_from(i).back();
      found +=
          std::ranges::count_if(graph.distances_from(i), [&](double x) { return x <= radius; });
    }
    BOOST_TEST(!graph.exact);
    BOOST_TEST(found >= 76'000);
    set_threads(3);
    BOOST_TEST((neighbor_graph(space, options, monitor).rows == graph.rows));
    set_threads(0);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace cofacet
