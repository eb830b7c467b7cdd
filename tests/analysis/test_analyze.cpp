#include <cofacet/analysis/analyze.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/random.hpp>
#include <cofacet/core/threads.hpp>

namespace cofacet {
namespace {

Matrix noisy_circle(Index rows) {
  Random random(5);
  Matrix points(rows, 2);
  for (Index row = 0; row < rows; ++row) {
    const double angle = 2 * std::numbers::pi * random.uniform();
    points(row, 0) = std::cos(angle) + 0.05 * random.normal();
    points(row, 1) = std::sin(angle) + 0.05 * random.normal();
  }
  return points;
}

BOOST_AUTO_TEST_SUITE(analysis)

BOOST_AUTO_TEST_CASE(a_circle_is_one_piece_with_one_loop) {
  const Analysis result = analyze(noisy_circle(200).view());
  BOOST_CHECK(result.view == View::as_given);
  BOOST_TEST(result.pieces.sizes == std::vector<Index>{200});
  BOOST_TEST(result.searches.size() == 2);
  BOOST_TEST(result.searches[1].error_bound == 0);
  BOOST_TEST_REQUIRE(result.features.size() == 1);
  BOOST_TEST(result.features[0].picture.rows() == std::ssize(result.shown_rows));
}

BOOST_AUTO_TEST_CASE(a_circle_beside_a_blob_is_two_clusters_and_a_faithful_picture) {
  const Matrix circle = noisy_circle(300);
  Matrix points(400, 3);
  Random random(1);
  for (Index row = 0; row < points.rows(); ++row) {
    for (Index col = 0; col < 3; ++col) points(row, col) = 0.05 * random.normal();
    points(row, 0) += row < 300 ? circle(row, 0) : 4;
    points(row, 1) += row < 300 ? circle(row, 1) : 0;
  }
  const Analysis result = analyze(points.view());
  BOOST_TEST_REQUIRE(result.features.size() == 1);
  BOOST_TEST(result.features[0].piece == 0);
  BOOST_TEST(result.features[0].swings.size() == 2);
  const Clusters clusters = result.clusters.value_or(Clusters{});
  BOOST_TEST_REQUIRE(clusters.sizes.size() == 2);
  BOOST_TEST(clusters.contrasts[1][0].column == 0);
  BOOST_TEST(agreement(clusters.labels, 2, result.pieces.labels).index == 1);
  BOOST_TEST(result.picture.fidelity.value_or(Faithfulness{}).loops_kept == std::vector{true});
  BOOST_CHECK_NO_THROW(check_forest(result.forest));
}

BOOST_AUTO_TEST_CASE(a_column_in_other_units_needs_standardising) {
  Matrix points = noisy_circle(200);
  for (Index row = 0; row < points.rows(); ++row) points(row, 1) *= 1000;
  const Analysis result = analyze(points.view());
  BOOST_CHECK(result.view == View::standardized);
  BOOST_TEST(result.features.size() == 1);
  BOOST_TEST(analyze(points.view(), {.scale = Scale::none}).features.empty());
}

BOOST_AUTO_TEST_CASE(a_figure_eight_has_a_junction_and_two_angles) {
  Matrix points = noisy_circle(800);
  for (Index row = 0; row < points.rows(); ++row) {
    const double angle = std::atan2(points(row, 1), points(row, 0));
    points(row, 0) = std::sin(angle);
    points(row, 1) = std::sin(angle) * std::cos(angle);
  }
  const Analysis result = analyze(points.view());
  BOOST_TEST_REQUIRE(result.strata.junctions == std::vector<Index>{2});
  for (Index row = 0; row < points.rows(); ++row) {
    if (result.strata.labels[row] == 2) BOOST_TEST(std::abs(points(row, 0)) < 0.15);
  }
  BOOST_TEST_REQUIRE(result.features.size() == 2);
  for (const Feature& loop : result.features) BOOST_TEST(loop.angles.size() == 800);
}

BOOST_AUTO_TEST_CASE(threads_change_nothing) {
  const Matrix points = noisy_circle(1500);
  set_threads(1);
  const Analysis alone = analyze(points.view(), {.landmarks = 150});
  set_threads(4);
  const Analysis together = analyze(points.view(), {.landmarks = 150});
  set_threads(0);
  BOOST_CHECK(alone.searches[1].bars == together.searches[1].bars);
  BOOST_CHECK(alone.searches[1].shuffled_length == together.searches[1].shuffled_length);
  BOOST_TEST(alone.searches[1].error_bound == together.searches[1].error_bound);
  BOOST_TEST(alone.features.at(0).simplices == together.features.at(0).simplices);
}

BOOST_AUTO_TEST_CASE(the_callback_can_cancel) {
  const auto stop = [](const Progress&) { return false; };
  BOOST_CHECK_THROW((void)analyze(noisy_circle(1'000'000).view(), {.progress = stop}), Cancelled);
}

BOOST_AUTO_TEST_CASE(bad_options_are_rejected) {
  const Matrix points = noisy_circle(10);
  BOOST_CHECK_THROW((void)analyze(points.view(), {.max_dim = -1}), std::invalid_argument);
  BOOST_CHECK_THROW((void)analyze(points.view(), {.landmarks = 0}), std::invalid_argument);
  BOOST_CHECK_THROW((void)parse_scale("log"), std::invalid_argument);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace cofacet
