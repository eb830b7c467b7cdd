#pragma once

#include <cofacet/complex/complex.hpp>

namespace cofacet {

/// The most dimensions that the points of a Delaunay triangulation may span. They may have any
/// number of coordinates.
inline constexpr int kMostDelaunayDimensions = 8;

struct DelaunayOptions {
  ProgressCallback progress = {};
};

/// The exact Delaunay triangulation of points of shape (n, d), within the flat that they span.
/// Vertices are row numbers, and a repeated row hangs by one edge from its first copy. Cospherical
/// points get one of their triangulations, the same on every run.
/// @throws std::invalid_argument on a coordinate that is not finite, or points that span more than
/// `kMostDelaunayDimensions` dimensions; OutOfMemory; Cancelled.
[[nodiscard]] Complex delaunay(MatrixView points, const DelaunayOptions& options = {});

}  // namespace cofacet
