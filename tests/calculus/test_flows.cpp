#include <boost/test/unit_test.hpp>

#include <cmath>
#include <numbers>

#include <cofacet/calculus/circular.hpp>
#include <cofacet/calculus/harmonic_class.hpp>
#include <cofacet/calculus/hodge_rank.hpp>
#include <cofacet/homology/rips.hpp>

#include "calculus/flows/lift.hpp"

namespace {

using namespace cofacet;

constexpr double kTurn = 2 * std::numbers::pi;

/// A regular polygon, and after it one far point.
PointCloud ring_and_stray(Index corners) {
  Matrix points(corners + 1, 2);
  for (Index i = 0; i < corners; ++i) {
    const double angle = kTurn * static_cast<double>(i) / static_cast<double>(corners);
    points(i, 0) = std::cos(angle);
    points(i, 1) = std::sin(angle);
  }
  points(corners, 0) = 50;
  return PointCloud(points.view());
}

}  // namespace

BOOST_AUTO_TEST_CASE(hodge_rank_splits_a_triangle_and_a_square,
                     *boost::unit_test::tolerance(1e-9)) {
  const std::vector<Index> pairs{1, 0, 2, 0, 4, 0, 2, 1, 3, 2, 4, 3};
  const std::vector<double> margins{1, 1, 2, 1, 1, 1};
  const HodgeRank found = hodge_rank({.items = 5, .pairs = pairs, .margins = margins});
  BOOST_TEST(found.scores[0] == -63.0 / 55);
  BOOST_TEST(found.locally_cyclic == 11.0 / 297);
  BOOST_TEST(found.globally_cyclic == 16.0 / 297);
  BOOST_CHECK_THROW(std::ignore = hodge_rank({.items = 4, .pairs = pairs}), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(angles_follow_from_a_sample_modulo_two) {
  const PointCloud cloud = ring_and_stray(48);
  std::vector<Index> rows{48};
  for (Index row = 46; row >= 0; row -= 2) rows.push_back(row);
  const Persistence sample = rips(cloud.select(rows));
  Monitor monitor;
  const Matrix angles = loop_angles(cloud, rows, sample, std::vector<Index>{0}, monitor);
  for (Index row = 0; row < 48; ++row) {
    const double step = std::remainder(angles((row + 1) % 48, 0) - angles(row, 0), kTurn);
    BOOST_TEST(std::abs(step) == kTurn / 48, boost::test_tools::tolerance(1e-6));
  }
  BOOST_TEST(std::isnan(angles(48, 0)));
  BOOST_CHECK_THROW(std::ignore = loop_angles(cloud, rows, sample, std::vector<Index>{7}, monitor),
                    std::out_of_range);
}

BOOST_AUTO_TEST_CASE(a_harmonic_class_is_even_on_a_polygon) {
  const HarmonicClass found = harmonic_class(rips(ring_and_stray(8)), 1, 0, {.scale = 1});
  BOOST_TEST(found.cochain.values().rows() == 8);
  for (const double value : found.cochain.values().values()) {
    BOOST_TEST(std::abs(value) == 0.125, boost::test_tools::tolerance(1e-9));
  }
}

BOOST_AUTO_TEST_CASE(fractions_lift_as_their_least_whole_multiple) {
  std::vector<Index> values{1, 24, 23};  // 1, 1/2 and -1/2 modulo 47.
  BOOST_TEST(detail::lift(values, 47, 3));
  BOOST_TEST(values == (std::vector<Index>{2, 1, -1}));
  std::vector<Index> unsure{1, 2};  // Three ones add up to 0 modulo 3.
  BOOST_TEST(!detail::lift(unsure, 3, 3));
}
