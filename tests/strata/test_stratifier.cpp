#include <boost/test/unit_test.hpp>

#include <cmath>
#include <limits>
#include <numbers>

#include <cofacet/core/random.hpp>
#include <cofacet/strata/stratifier.hpp>

#include "strata/cloud/long_bars.hpp"

namespace cofacet {
namespace {

/// Points on a sphere. Rounded ones are full of ties and repeats.
std::vector<double> directions(Random& random, Index count, Index dimension, bool rounded) {
  std::vector<double> points(count * dimension);
  for (Index i = 0; i < count; ++i) {
    const auto point = std::span(points).subspan(i * dimension, dimension);
    double squares = 0;
    for (double& value : point) {
      value = random.normal();
      squares += value * value;
    }
    for (double& value : point) {
      value /= std::sqrt(squares);
      if (rounded) value = std::round(4 * value) / 4;
    }
  }
  return points;
}

BOOST_AUTO_TEST_SUITE(stratifier)

BOOST_AUTO_TEST_CASE(long_bars_are_those_of_the_engine) {
  Random random(0);
  Monitor monitor;
  detail::LongBars quick;
  std::array<int, 3> totals{};
  for (int trial = 0; trial < 600; ++trial) {
    const Index count = 1 + random.below(trial % 10 == 0 ? 200 : 70);
    const Index dimension = 2 + random.below(4);
    const std::vector<double> points = directions(random, count, dimension, trial % 4 == 0);
    const PointCloud cloud({points.data(), count, dimension});
    const Index stride = detail::SquaredLengths::stride_for(count);
    std::vector<double> lengths(count * stride);
    PointPanels(cloud).reduced(cloud.coordinates(0), count, 0, stride / kernels::kPanel,
                               lengths.data(), stride);
    const double cap = trial % 3 == 0 ? std::numeric_limits<double>::infinity() : 1.4;
    const detail::BarRule rule = {random.uniform(), 0.5 * std::pow(random.uniform(), 2), cap};
    std::vector<int> counts(1 + random.below(3));
    std::vector<int> expected = counts;
    quick.count({lengths.data(), count}, rule, counts, monitor);
    detail::count_with_engine({lengths.data(), count}, rule, expected, monitor);
    BOOST_TEST(counts == expected, boost::test_tools::per_element());
    for (std::size_t degree = 0; degree < counts.size(); ++degree) totals[degree] += counts[degree];
  }
  for (const int total : totals) BOOST_TEST(total > 50);
}

BOOST_AUTO_TEST_CASE(a_figure_eight_is_two_arcs_and_a_point) {
  Random random(0);
  std::vector<float> points;
  for (int i = 0; i < 1000; ++i) {
    const double t = 2 * std::numbers::pi * random.uniform();
    points.push_back(static_cast<float>(std::sin(t)));
    points.push_back(static_cast<float>(std::sin(t) * std::cos(t)));
  }
  const Stratifier model(PointCloud({points.data(), 1000, 2}));
  const CloudStrata& found = model.result();
  BOOST_TEST(found.clear());
  BOOST_REQUIRE_EQUAL(found.strata.size(), 3);
  BOOST_TEST((found.strata[2].kind == PointKind::singular));
  BOOST_TEST((found.order == std::vector<std::pair<Index, Index>>{{2, 0}, {2, 1}}));
  const std::array<double, 4> others = {0, 0, 5, 5};
  BOOST_TEST((model.predict({others.data(), 2, 2}) == std::vector<Index>{2, -1}));
  BOOST_CHECK_THROW(std::ignore = model.predict({others.data(), 1, 4}), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(the_tests_can_run_elsewhere) {
  Random random(4);
  const std::vector<double> points = directions(random, 600, 3, false);
  const MetricSpace space = PointCloud({points.data(), 600, 3});
  Index tested = 0;
  const LocalTestRunner on_a_copy = [&](const LocalTest& test, std::span<const Index> rows,
                                        const Shell& shell, Counting counting) {
    Monitor monitor;
    tested += std::ssize(rows);
    const LocalTest copy(test.search().space(), test.max_dim(), monitor);
    return copy.run(rows, shell, monitor, counting);
  };
  const CloudStrata found = Stratifier(space, {.run_tests = on_a_copy}).result();
  BOOST_TEST(tested >= 600);
  BOOST_TEST(found.bars == Stratifier(space).result().bars);

  const LocalTestRunner silent = [](auto&&... /*arguments*/) { return Signatures{}; };
  BOOST_CHECK_THROW(Stratifier(space, {.run_tests = silent}), std::invalid_argument);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace cofacet
