#include <cofacet/linalg/pca.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/random.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/linalg/eigenpairs.hpp>

namespace cofacet {
namespace {

/// Noise of spread 1, plus two directions across all columns that have much more.
Matrix two_strong_directions(Index rows, Index cols) {
  Random random(1);
  Matrix points(rows, cols);
  for (Index row = 0; row < rows; ++row) {
    const double even = 3 * random.normal();
    const double alternating = 2 * random.normal();
    for (Index col = 0; col < cols; ++col) {
      points(row, col) = random.normal() + even + (col % 2 == 0 ? alternating : -alternating);
    }
  }
  return points;
}

Eigenpairs covariance_eigenpairs(const Matrix& points) {
  const std::vector<double> means = column_means(points.view());
  Matrix covariance(points.cols(), points.cols());
  for (Index row = 0; row < points.rows(); ++row) {
    for (Index a = 0; a < points.cols(); ++a) {
      for (Index b = 0; b < points.cols(); ++b) {
        covariance(a, b) += (points(row, a) - means[a]) * (points(row, b) - means[b]);
      }
    }
  }
  return symmetric_eigenpairs(covariance.view());
}

BOOST_AUTO_TEST_SUITE(pca)

BOOST_AUTO_TEST_CASE(eigenpairs_of_a_known_matrix) {
  const std::vector<double> entries{2, -1, -1, 2};
  const Eigenpairs pairs = symmetric_eigenpairs({entries.data(), 2, 2});
  BOOST_CHECK_CLOSE(pairs.values[0], 3, 1e-10);
  BOOST_CHECK_CLOSE(pairs.values[1], 1, 1e-10);
  BOOST_CHECK_CLOSE(pairs.vectors(0, 0), -pairs.vectors(0, 1), 1e-10);
  BOOST_CHECK_CLOSE(pairs.vectors(1, 0), std::sqrt(0.5), 1e-10);
  BOOST_CHECK_THROW((void)symmetric_eigenpairs({entries.data(), 1, 4}), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(narrow_and_wide_tables_match_the_covariance) {
  Monitor monitor;
  for (const Index cols : {6, 100}) {
    const Matrix points = two_strong_directions(80, cols);
    const Eigenpairs expected = covariance_eigenpairs(points);
    const double total = std::accumulate(expected.values.begin(), expected.values.end(), 0.0);
    const PrincipalComponents found = principal_components(points.view(), 2, monitor);
    for (Index axis = 0; axis < 2; ++axis) {
      BOOST_CHECK_CLOSE(found.shares[axis], expected.values[axis] / total, 1e-3);
      for (Index col = 0; col < cols; ++col) {
        BOOST_CHECK_SMALL(found.frame.axes(axis, col) - expected.vectors(axis, col), 1e-4);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(offset_and_extreme_scale_only_move_the_coordinates) {
  Monitor monitor;
  for (const auto& [unit, offset] : {std::pair{1.0, 1e9}, {1e200, 0.0}, {1e-200, 0.0}}) {
    std::vector<double> corners{0, 0, 3, 0, 3, 4, 0, 4};
    for (double& value : corners) value = value * unit + offset;
    const MatrixView points(corners.data(), 4, 2);
    const PrincipalComponents found = principal_components(points, 2, monitor);
    BOOST_CHECK_CLOSE(found.shares[0], 0.64, 1e-9);
    BOOST_CHECK_CLOSE(project(points, found.frame, monitor)(2, 0) / unit, 2, 1e-9);
  }
}

BOOST_AUTO_TEST_CASE(equal_points_have_no_variance) {
  Monitor monitor;
  const std::vector<double> same(30, 0.1);
  const MatrixView points(same.data(), 10, 3);
  const PrincipalComponents found = principal_components(points, 5, monitor);
  BOOST_TEST(found.shares == std::vector<double>(3));
  BOOST_TEST(project(points, found.frame, monitor).release() == std::vector<double>(30));
}

BOOST_AUTO_TEST_CASE(threads_change_no_bit) {
  Monitor monitor;
  const Matrix points = two_strong_directions(300, 70);
  set_threads(1);
  const Matrix alone = principal_components(points.view(), 3, monitor).frame.axes;
  set_threads(4);
  const Matrix together = principal_components(points.view(), 3, monitor).frame.axes;
  set_threads(0);
  BOOST_TEST(std::ranges::equal(alone.values(), together.values()));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace cofacet
