#pragma once

#include <vector>

#include <cofacet/core/progress.hpp>
#include <cofacet/linalg/matrix.hpp>

namespace cofacet {

/// Coordinates along some orthonormal directions through a point.
struct Frame {
  std::vector<double> origin;  ///< d numbers.
  Matrix axes;                 ///< Shape (k, d).
};

struct PrincipalComponents {
  Frame frame;                 ///< At the mean, with the axis of most variance first.
  std::vector<double> shares;  ///< Of the variance, along each axis. Zeros if there is none.
};

/// The first min(count, d) principal components of finite `points` of shape (n, d).
/// Up to 64 columns they are exact, in O(n d^2) time. Beyond, subspace iteration (Halko, Martinsson
/// and Tropp 2011) takes O(n d count) a step, until the variance captured gains under 1e-5 of
/// itself; `shares` is always that of the axes returned.
/// @throws std::invalid_argument if there are no points or no columns, or count < 1; Cancelled.
[[nodiscard]] PrincipalComponents principal_components(MatrixView points, Index count,
                                                       Monitor& monitor);

/// The coordinates, of shape (n, k), of `points` of shape (n, d). O(n d k) time.
/// @throws std::invalid_argument if d is not that of the frame; Cancelled.
[[nodiscard]] Matrix project(MatrixView points, const Frame& frame, Monitor& monitor);

/// The mean of each column of at least one row. A constant column gives its value exactly.
[[nodiscard]] std::vector<double> column_means(MatrixView points);

/// The standard deviation of each column, given its mean.
[[nodiscard]] std::vector<double> column_spreads(MatrixView points, std::span<const double> means);

}  // namespace cofacet
