#include <cofacet/linalg/mds.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <cofacet/core/errors.hpp>
#include <cofacet/linalg/eigenpairs.hpp>
#include <cofacet/linalg/pca.hpp>

namespace cofacet {
namespace {

/// Of the largest eigenvalue. Dividing by the root of a smaller one would magnify rounding.
constexpr double kNegligible = 1e-10;

double largest_distance(MatrixView distances) {
  double largest = 0;
  for (Index i = 0; i < distances.rows(); ++i) {
    for (Index j = 0; j < distances.cols(); ++j) {
      if (!std::isfinite(distances(i, j))) {
        reject("landmark_mds: distances must be finite, got ", distances(i, j), " at (", i, ", ", j,
               ").");
      }
      largest = std::max(largest, distances(i, j));
    }
  }
  return largest;
}

}  // namespace

ClassicalScaling landmark_mds(MatrixView distances, std::span<const Index> landmarks,
                              Index dimension) {
  const Index count = std::ssize(landmarks);
  const Index rows = distances.cols();
  const auto is_row = [&](Index landmark) { return landmark >= 0 && landmark < rows; };
  if (count == 0 || distances.rows() != count || !std::ranges::all_of(landmarks, is_row) ||
      dimension < 1) {
    reject("landmark_mds: distances must have a row for each of the ", count,
           " landmarks, each landmark must be one of its columns, and dimension must be >= 1; got "
           "shape (",
           distances.rows(), ", ", rows, ") and dimension ", dimension, ".");
  }
  ClassicalScaling scaling{.coordinates = Matrix(rows, dimension)};
  const double unit = largest_distance(distances);
  if (unit == 0) return scaling;
  const auto square = [&](Index landmark, Index row) {
    const double distance = distances(landmark, row) / unit;
    return distance * distance;
  };

  Matrix products(count, count);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < count; ++j) products(i, j) = square(i, landmarks[j]);
  }
  const std::vector<double> means = column_means(products.view());
  const double mean = std::accumulate(means.begin(), means.end(), 0.0) / static_cast<double>(count);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < count; ++j) {
      products(i, j) = (means[i] + means[j] - mean - products(i, j)) / 2;
    }
  }
  const Eigenpairs pairs = symmetric_eigenpairs(products.view());

  double kept = 0;
  for (Index axis = 0; axis < std::min(dimension, count); ++axis) {
    const double value = pairs.values[axis];
    if (value <= kNegligible * pairs.values[0]) break;
    kept += value;
    for (Index i = 0; i < count; ++i) {
      const double weight = unit * pairs.vectors(axis, i) / (2 * std::sqrt(value));
      for (Index row = 0; row < rows; ++row) {
        scaling.coordinates(row, axis) += weight * (means[i] - square(i, row));
      }
    }
  }
  double total = 0;
  for (const double value : pairs.values) total += std::abs(value);
  if (total > 0) scaling.share = kept / total;
  return scaling;
}

}  // namespace cofacet
