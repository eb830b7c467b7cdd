// Small inputs would all take one route through the engine, so these tests force each.

#include <limits>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/threads.hpp>

#include "homology/rips/engine.hpp"
#include "plain_reduction.hpp"
#include "samples.hpp"

namespace cofacet::detail {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Route kRoutes[] = {Route::dense, Route::sparse_bands, Route::patches, Route::hubs};

void check_against_plain_reduction(const RipsProblem& problem) {
  const auto max_dim = static_cast<int>(problem.max_dim);
  const testing::PlainReduction plain(problem.space, max_dim, problem.threshold, problem.field);
  Monitor monitor;
  for (const Route route : kRoutes) {
    BOOST_TEST_INFO_SCOPE("route " << static_cast<int>(route));
    const RipsEngine engine(problem, monitor, route);
    const auto diagrams = engine.diagrams(monitor);
    for (int degree = 0; degree <= max_dim; ++degree) {
      const auto& bars = diagrams[degree].bars;
      BOOST_REQUIRE(bars == plain.bars(degree));
      for (Index i = 0; i < std::ssize(bars) && degree > 0; ++i) {
        const Chain cycle = engine.cycle(degree, i, monitor);
        BOOST_CHECK(plain.life_of(cycle, degree) == bars[i]);
        if (i % 8 != 0) continue;
        BOOST_CHECK(
            plain.is_dual(engine.cocycle(degree, i, monitor), cycle, degree, bars[i].death));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(every_route_matches_a_plain_reduction) {
  struct Size {
    Index rows;
    Index max_dim;
    double share;  // Of the pairs that the threshold lets in.
  };
  constexpr Index kFields[] = {2, 3, 251};
  Index seed = 0;
  for (const Size size :
       {Size{48, 1, 1}, {110, 1, 0.15}, {22, 2, 1}, {45, 2, 0.25}, {15, 4, 0.8}}) {
    std::vector<MetricSpace> spaces = {samples::random_matrix(size.rows, 4, ++seed),
                                       samples::random_matrix(size.rows, 1 << 30, ++seed)};
    for (const auto shape : samples::kShapes) {
      ++seed;
      spaces.emplace_back(samples::cloud(shape, size.rows, size.max_dim + 1 + seed % 3 * 6, seed));
    }
    for (const MetricSpace& space : spaces) {
      BOOST_TEST_INFO_SCOPE("seed " << ++seed);
      const double threshold = size.share < 1 ? samples::quantile(space, size.share) : kInfinity;
      check_against_plain_reduction({space, {}, size.max_dim, threshold, kFields[seed % 3]});
    }
  }
}

// Too large for the plain reduction, and large enough for many bands, skips and patches.
BOOST_AUTO_TEST_CASE(routes_and_thread_counts_agree_on_larger_inputs) {
  struct Size {
    Index rows;
    Index max_dim;
    double share;
  };
  Monitor monitor;
  Index seed = 0;
  for (const Size size : {Size{600, 1, 1}, {300, 2, 1}, {2500, 2, 0.01}, {4200, 1, 0.004}}) {
    for (const auto shape : samples::kShapes) {
      BOOST_TEST_INFO_SCOPE("seed " << ++seed);
      const PointCloud cloud = samples::cloud(shape, size.rows, 2 + seed % 3, seed);
      const double threshold = size.share < 1 ? samples::quantile(cloud, size.share) : kInfinity;
      const RipsProblem problem{cloud, {}, size.max_dim, threshold, 2 + seed % 2};
      const auto expected = RipsEngine(problem, monitor, Route::dense).diagrams(monitor);
      for (const Route route : kRoutes) {
        if (route == Route::hubs && size.share == 1) continue;
        set_threads(1);
        const auto alone = RipsEngine(problem, monitor, route).diagrams(monitor);
        set_threads(5);
        const auto together = RipsEngine(problem, monitor, route).diagrams(monitor);
        for (int degree = 0; degree <= size.max_dim; ++degree) {
          BOOST_CHECK(alone[degree].bars == expected[degree].bars);
          BOOST_CHECK(together[degree].bars == expected[degree].bars);
          BOOST_CHECK(together[degree].birth_simplices == alone[degree].birth_simplices);
          BOOST_CHECK(together[degree].death_simplices == alone[degree].death_simplices);
        }
      }
    }
  }
  set_threads(0);
}

}  // namespace
}  // namespace cofacet::detail
