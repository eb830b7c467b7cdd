#pragma once

#include <span>
#include <vector>

#include <cofacet/core/progress.hpp>
#include <cofacet/metric/point_cloud.hpp>

namespace cofacet::detail {

/// The distinct points of a cloud, numbered along a space-filling curve so that neighbours are
/// close in memory. Constant columns are left out.
struct Sites {
  Index count = 0;
  Index width = 0;
  Buffer<double> exact;   ///< Shape (count, width).
  Buffer<double> scaled;  ///< The same over `unit`, then a row of NaN for the vertex at infinity.
  double unit = 1;        ///< A power of two, at least the largest difference of coordinates.

  /// The caller's row for each site, and then the rows that repeat one.
  std::vector<Vertex> rows;
  /// For each of those repeats, its site.
  std::vector<Vertex> originals;

  /// The corners of a simplex that spans the same flat as all the sites. Projection on the first
  /// `dim()` columns is one to one on that flat.
  std::vector<Vertex> basis;

  [[nodiscard]] int dim() const { return static_cast<int>(basis.size()) - 1; }
};

/// @throws std::invalid_argument if the points span too many dimensions.
[[nodiscard]] Sites make_sites(const PointCloud& cloud, Monitor& monitor);

}  // namespace cofacet::detail
