#include <cofacet/linalg/mds.hpp>

#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/random.hpp>

namespace cofacet {
namespace {

double between(const Matrix& points, Index i, Index j) {
  return std::hypot(points(i, 0) - points(j, 0), points(i, 1) - points(j, 1));
}

BOOST_AUTO_TEST_SUITE(mds)

BOOST_AUTO_TEST_CASE(four_landmarks_recover_a_whole_plane) {
  Random random(2);
  Matrix points(40, 2);
  for (double& value : points.values()) value = random.normal();
  const std::vector<Index> landmarks{31, 4, 17, 9};
  Matrix distances(4, 40);
  for (Index i = 0; i < 4; ++i) {
    for (Index row = 0; row < 40; ++row) distances(i, row) = between(points, landmarks[i], row);
  }
  const ClassicalScaling scaling = landmark_mds(distances.view(), landmarks, 2);
  BOOST_CHECK_CLOSE(scaling.share, 1, 1e-9);
  for (Index i = 0; i < 40; ++i) {
    for (Index j = 0; j < i; ++j) {
      BOOST_CHECK_CLOSE(between(scaling.coordinates, i, j), between(points, i, j), 1e-7);
    }
  }
}

BOOST_AUTO_TEST_CASE(distances_off_euclidean_space_give_a_zero_axis) {
  // The eigenvalues are 4.5, 0 and -5/6.
  for (const double unit : {1.0, 1e200, 1e-200}) {
    std::vector<double> distances{0, 1, 3, 1, 0, 1, 3, 1, 0};
    for (double& distance : distances) distance *= unit;
    const ClassicalScaling scaling =
        landmark_mds({distances.data(), 3, 3}, std::vector<Index>{0, 1, 2}, 2);
    BOOST_CHECK_CLOSE(std::abs(scaling.coordinates(0, 0)) / unit, 1.5, 1e-9);
    BOOST_CHECK_CLOSE(scaling.coordinates(0, 0), -scaling.coordinates(2, 0), 1e-9);
    BOOST_CHECK_CLOSE(scaling.share, 4.5 / (4.5 + 5.0 / 6), 1e-9);
    for (Index row = 0; row < 3; ++row) BOOST_TEST(scaling.coordinates(row, 1) == 0);
  }
}

BOOST_AUTO_TEST_CASE(bad_input_is_rejected) {
  const std::vector<double> distances{0, 1, std::numeric_limits<double>::infinity()};
  BOOST_CHECK_THROW((void)landmark_mds({distances.data(), 1, 3}, std::vector<Index>{0}, 2),
                    std::invalid_argument);
  BOOST_CHECK_THROW((void)landmark_mds({distances.data(), 1, 2}, std::vector<Index>{2}, 2),
                    std::invalid_argument);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace cofacet
