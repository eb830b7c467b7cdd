#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <cofacet/strata/stratifier_finder.hpp>
#include <cofacet/strata/stratifier_local.hpp>

namespace cofacet {

struct StratifierOptions {
  /// The size of the neighbourhoods. With neither this nor `radii`, it is chosen from the data.
  std::optional<double> radius = std::nullopt;
  /// The inner and outer radius of the test of Stolz et al. (2020), which is for surfaces only.
  std::optional<std::pair<double, double>> radii = std::nullopt;
  Index max_dim = 3;  ///< The highest dimension to look for, at most 6.
  /// First replace each point by the mean of this many nearest points, itself among them; 1 never
  /// does. Left out, it is tried where the radius is chosen from the data and none suits well.
  std::optional<Index> smoothing = std::nullopt;
  bool betti = true;  ///< Whether to estimate the Betti numbers of the strata.
  ProgressCallback progress = {};
  /// If given, it runs the tests of all points, always with one `LocalTest`. The few hundred that
  /// choose the radius stay in this process.
  LocalTestRunner run_tests = {};
};

/// A connected piece of a cloud that looks alike everywhere.
struct CloudStratum {
  PointKind kind;  ///< Regular, singular or boundary.
  int dimension;
  Index size;                ///< The number of rows.
  std::vector<Index> betti;  ///< Estimated mod 2, for the degrees up to `dimension`.
};

struct CloudStrata {
  /// A score below this means that the data has no clear strata.
  static constexpr double kClearScore = 0.5;
  /// Below this, unless a radius was given, no row is tested and there are no strata at all.
  static constexpr double kLeastScore = 0.3;
  /// With fewer distinct points, no radius can be chosen.
  static constexpr Index kFewestPoints = 64;

  std::vector<CloudStratum> strata;  ///< By falling dimension, then by first row.
  /// The strata of different dimensions that touch, the lower first, in rising order.
  std::vector<std::pair<Index, Index>> order;

  // For each row:
  std::vector<Index> labels;  ///< Its stratum, or -1.
  std::vector<PointKind> kinds;
  /// The dimension of the data around it; where pieces meet or end, of those pieces.
  std::vector<int> local_dims;
  Index degrees = 0;
  std::vector<int> bars;  ///< Shape (rows, degrees): the long bars that decided its kind.

  /// The share of probe points that are regular, of one dimension, at two radii in a row.
  double score = 0;
  double radius = 0;    ///< In the metric's units; the best that was tried, or 0 if none was.
  Index neighbors = 0;  ///< The typical number of tested points within the radius.
  Index smoothing = 1;  ///< The number of points in each mean that was tested.
  Index distinct = 0;   ///< The number of distinct points.
  /// How many of them were tested. The others take the outcome of the nearest one.
  Index tested = 0;
  double reach = 0;  ///< How near a row a new point must lie to join its stratum.

  [[nodiscard]] bool clear() const { return score >= kClearScore; }
};

/// Splits a sample into connected, manifold-like strata, from the local homology of each point.
///
/// Repeated points count once, as do near-copies. Sparse distances must hold the pairs within about
/// twice the radius. For points of low intrinsic dimension it takes about O(n log n) time and
/// linear memory.
class Stratifier {
 public:
  /// @throws std::invalid_argument on a bad option; OutOfMemory; Cancelled.
  explicit Stratifier(const MetricSpace& space, const StratifierOptions& options = {});

  /// The same as a step of longer work, which reports to `monitor` and not to `options.progress`.
  Stratifier(const MetricSpace& space, const StratifierOptions& options, Monitor& monitor);

  [[nodiscard]] const CloudStrata& result() const& { return result_; }
  [[nodiscard]] CloudStrata result() && { return std::move(result_); }

  /// Indexes the rows, to place many batches of new points.
  [[nodiscard]] StratumFinder finder(Monitor& monitor) const;

  /// The stratum of each new point, or -1. See `StratumFinder::place`.
  [[nodiscard]] std::vector<Index> predict(MatrixView points,
                                           const ProgressCallback& progress = {}) const;

 private:
  std::optional<PointCloud> points_;
  CloudStrata result_;
};

}  // namespace cofacet
