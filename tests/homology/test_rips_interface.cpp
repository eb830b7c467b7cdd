#include <array>
#include <stdexcept>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/errors.hpp>
#include <cofacet/homology/rips.hpp>

#include "samples.hpp"

namespace cofacet {
namespace {

constexpr std::array<float, 8> kRectangle = {0, 0, 3, 0, 3, 4, 0, 4};

BOOST_AUTO_TEST_CASE(a_rectangle_of_floats_has_one_loop) {
  for (const bool keep_state : {false, true}) {
    const Persistence result =
        rips(MatrixView(kRectangle.data(), 4, 2), {.keep_state = keep_state});
    BOOST_CHECK(result.diagram(1).bars == std::vector<Bar>({{4, 5}}));
    BOOST_CHECK(result.cycle(1, 0).simplices == std::vector<Index>({0, 1, 0, 3, 1, 2, 2, 3}));
    BOOST_CHECK_THROW((void)result.bars(2), std::out_of_range);
    BOOST_CHECK_THROW((void)result.cycle(1, 1), std::out_of_range);
    BOOST_CHECK_THROW((void)result.cocycle(-1, 0), std::out_of_range);
  }
}

BOOST_AUTO_TEST_CASE(bad_options_are_refused) {
  const MatrixView points(kRectangle.data(), 4, 2);
  BOOST_CHECK_THROW((void)rips(points, {.max_dim = -1}), std::invalid_argument);
  BOOST_CHECK_THROW((void)rips(points, {.threshold = -1}), std::invalid_argument);
  BOOST_CHECK_THROW((void)rips(points, {.field = 9}), std::invalid_argument);
  BOOST_CHECK_THROW((void)rips(points, {.landmarks = 0}), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(the_callback_cancels_long_work) {
  const PointCloud cloud = samples::cloud(samples::Shape::gaussian, 2000, 30, 0);
  const auto stop = [](const Progress& /*now*/) { return false; };
  BOOST_CHECK_THROW((void)rips(cloud, {.max_dim = 4, .progress = stop}), Cancelled);
}

}  // namespace
}  // namespace cofacet
