#include <cofacet/analysis/cycle_view.hpp>

#include <cmath>
#include <numbers>
#include <stdexcept>

#include <boost/test/unit_test.hpp>

namespace cofacet {
namespace {

using Paths = std::vector<std::vector<Index>>;

BOOST_AUTO_TEST_SUITE(cycle_view)

BOOST_AUTO_TEST_CASE(a_cycle_splits_into_simple_paths) {
  const std::vector<Index> disjoint{1, 2, 1, 3, 2, 3, 10, 30, 10, 40, 20, 30, 20, 40};
  BOOST_CHECK(closed_paths(disjoint) == (Paths{{10, 30, 20, 40}, {1, 2, 3}}));
  const std::vector<Index> touching{0, 2, 0, 5, 2, 3, 2, 4, 2, 5, 3, 4};
  BOOST_CHECK(closed_paths(touching) == (Paths{{0, 2, 5}, {2, 3, 4}}));
  const std::vector<Index> open{0, 1, 1, 2};
  BOOST_CHECK(closed_paths(open) == (Paths{{0, 1, 2}}));
}

BOOST_AUTO_TEST_CASE(a_saddle_is_seen_from_above_although_its_height_varies_most) {
  constexpr Index kCount = 60;
  Matrix points(kCount, 3);
  std::vector<Index> edges;
  for (Index i = 0; i < kCount; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / kCount;
    points(i, 0) = 3 * std::cos(2 * angle);
    points(i, 1) = std::cos(angle);
    points(i, 2) = std::sin(angle);
    edges.insert(edges.end(), {i, (i + 1) % kCount});
  }
  Monitor monitor;
  const Matrix seen =
      project(points.view(), cycle_plane(points.view(), edges, 1, monitor), monitor);
  for (Index i = 0; i < kCount; ++i) {
    BOOST_CHECK_SMALL(seen(i, 0) - points(i, 1), 1e-9);
    BOOST_CHECK_SMALL(seen(i, 1) - points(i, 2), 1e-9);
  }
  edges.back() = kCount;
  BOOST_CHECK_THROW((void)cycle_plane(points.view(), edges, 1, monitor), std::invalid_argument);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace cofacet
