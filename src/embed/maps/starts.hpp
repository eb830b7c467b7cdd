#pragma once

#include <cofacet/linalg/matrix.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet::detail {

/// The scaling of shortest paths between near rows, which unfolds loops that the distances
/// themselves would crush or cross. Its size is fitted to the distances.
[[nodiscard]] Matrix geodesic_start(const DistanceMatrix& distances, Index dimension,
                                    Monitor& monitor);

/// The factor that brings the distances between `points` closest to `distances`.
[[nodiscard]] double best_scale(const DistanceMatrix& distances, const Matrix& points);

}  // namespace cofacet::detail
