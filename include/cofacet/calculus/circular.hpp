#pragma once

// Circular coordinates: for a loop of the Rips filtration, an angle for each row that winds once
// around it (de Silva, Morozov and Vejdemo-Johansson 2011). docs/flows.md has the method.

#include <limits>
#include <optional>
#include <span>
#include <vector>

#include <cofacet/homology/persistence.hpp>
#include <cofacet/linalg/matrix.hpp>
#include <cofacet/linalg/sparse.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet {

struct CircularOptions {
  /// Positions among the bars of degree 1, longest first. If empty, all that stand out from noise.
  std::vector<Index> bars = {0};
  /// The most rows to find the loops on. Sparse distances are always used whole.
  std::optional<Index> landmarks = 1000;
  /// Edges up to this length, inclusive, enter.
  double threshold = std::numeric_limits<double>::infinity();
  /// The longest edge of the graph that the angles are smoothed on. By default the middle of a bar.
  std::optional<double> scale = std::nullopt;
  Index field = 47;  ///< An odd prime.
  ProgressCallback progress = {};
};

/// The angles of the landmarks, from which those of any point follow.
struct CircularMap {
  std::vector<Index> landmarks;  ///< Their row numbers.
  /// Shape (landmarks, loops), in [0, 2 pi). NaN where no path of edges leads to the loop.
  Matrix angles;
  std::vector<double> scales;  ///< For each loop.
};

struct CircularCoordinates {
  Matrix angles;  ///< Shape (rows, loops), in [0, 2 pi). Rows that no path joins to a loop get 0.
  CircularMap map;
  std::vector<Bar> bars;          ///< For each loop.
  std::vector<bool> significant;  ///< For each loop, whether it stands out from noise.
};

/// Finds the loops and each row's angle around them. Loops that are alive together are separated
/// by lattice reduction, so that a torus gets its two angles rather than their sum. Beyond the
/// landmarks, time and memory are linear in the number of rows.
/// @throws std::invalid_argument on a bad option, if there is no such loop, or if its class does
/// not lift to the integers; OutOfMemory; Cancelled.
[[nodiscard]] CircularCoordinates circular_coordinates(const MetricSpace& space,
                                                       const CircularOptions& options = {});

/// The angles of all rows of `space` around the given bars of degree 1 of a result of `rips`, in
/// any field. Its vertex v is row `rows[v]` of `space`, or row v if `rows` is empty.
/// The shape is (rows of `space`, bars). A row that no path joins to a loop gets NaN, as do all
/// rows for a bar that does not lift to the integers, like that of a projective plane.
/// A result modulo 2 is computed once more, modulo an odd prime.
/// @throws std::invalid_argument on a result of another method; std::out_of_range on a bad bar.
[[nodiscard]] Matrix loop_angles(const MetricSpace& space, std::span<const Index> rows,
                                 const Persistence& persistence, std::span<const Index> bars,
                                 Monitor& monitor);

/// The angles of new points: weighted means over their nearest landmarks, which are continuous,
/// and exact at a landmark. `landmarks` holds the points of `map.landmarks`, in that order.
/// @throws std::invalid_argument if the shapes or the metrics differ.
[[nodiscard]] Matrix extend_angles(const CircularMap& map, const PointCloud& landmarks,
                                   const PointCloud& points, const ProgressCallback& progress = {});

/// The same from each new point's distances to all rows that the map was found on.
/// @throws std::invalid_argument on too few columns, or a distance that is NaN or negative.
[[nodiscard]] Matrix extend_angles(const CircularMap& map, MatrixView distances,
                                   const ProgressCallback& progress = {});
[[nodiscard]] Matrix extend_angles(const CircularMap& map, const SparseMatrix& distances,
                                   const ProgressCallback& progress = {});

}  // namespace cofacet
