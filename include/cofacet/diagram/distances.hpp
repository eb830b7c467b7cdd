#pragma once

// Distances between persistence diagrams. Bars match one to one, or go to the diagonal.
//
// Both diagrams must be sublevel or both superlevel. Swapping them, or shuffling their bars,
// changes no bit of a distance. Every function throws std::invalid_argument for a bad option, and
// for the bars that `check_bars` refuses.

#include <limits>
#include <optional>
#include <variant>
#include <vector>

#include <cofacet/diagram/bars.hpp>

namespace cofacet {

/// What happens to bars that never end. By default they match each other in the order of their
/// births, at the distance between those, and unequal numbers of them are infinitely far apart.
/// Bars with an infinite birth do likewise, by their deaths. `drop` leaves out both kinds.
struct InfiniteBars {
  bool drop = false;
  std::optional<double> cap = {};  ///< The death for those that never end.
};

struct BottleneckOptions {
  InfiniteBars infinite = {};
  ProgressCallback progress = {};
};

struct WassersteinOptions {
  double order = 1;  ///< At least 1. Infinity gives the bottleneck distance.
  double ground = std::numeric_limits<double>::infinity();  ///< Bars are apart by this Lq norm.
  InfiniteBars infinite = {};
  ProgressCallback progress = {};
};

struct SinkhornOptions {
  /// The smoothing, in squared units. By default, 0.01 of the largest squared distance of a bar
  /// from the diagonal.
  std::optional<double> epsilon = {};
  double tol = 1e-5;  ///< Stop once no potential moves by more than this times epsilon.
  Index max_iter = 10'000;
  InfiniteBars infinite = {};
  ProgressCallback progress = {};
};

struct SlicedWassersteinOptions {
  Index directions = 50;
  InfiniteBars infinite = {};
  ProgressCallback progress = {};
};

struct Matching {
  double distance = 0;
  /// Shape (k, 2): a row of `a` and a row of `b`, or -1 for the diagonal. The rows of `a` come
  /// first, in order, and then the unmatched ones of `b`. Only dropped bars are missing.
  std::vector<Index> pairs;
};

struct SinkhornDivergence {
  double value = 0;
  double epsilon = 0;
  bool converged = true;
  /// The derivatives of `value` by each row's birth and death, with those through a default
  /// epsilon. They are zero for a dropped bar and for an infinite or capped death.
  std::vector<Bar> gradient_a;
  std::vector<Bar> gradient_b;
};

/// The least possible longest move, in the maximum norm. Exact, in linear memory.
[[nodiscard]] double bottleneck(Bars a, Bars b, const BottleneckOptions& options = {});
[[nodiscard]] Matching bottleneck_matching(Bars a, Bars b, const BottleneckOptions& options = {});

/// The least possible (sum of move^order)^(1 / order). Exact up to rounding, in linear memory.
[[nodiscard]] double wasserstein(Bars a, Bars b, const WassersteinOptions& options = {});
[[nodiscard]] Matching wasserstein_matching(Bars a, Bars b, const WassersteinOptions& options = {});

/// A smooth stand-in for the square of the Wasserstein distance of order 2 and ground 2.
/// O(|a| |b| + |a|^2 + |b|^2) time a round.
[[nodiscard]] SinkhornDivergence sinkhorn(Bars a, Bars b, const SinkhornOptions& options = {});

/// The mean, over evenly spread lines, of the cost of matching the diagrams' projections on the
/// line. Each diagram is first joined by the other's projection on the diagonal.
[[nodiscard]] double sliced_wasserstein(Bars a, Bars b,
                                        const SlicedWassersteinOptions& options = {});

/// Chooses a distance by the type of its options.
using DiagramMetric =
    std::variant<BottleneckOptions, WassersteinOptions, SinkhornOptions, SlicedWassersteinOptions>;

struct PairwiseDistances {
  std::vector<double> values;  ///< Row-major.
  bool converged = true;       ///< False if a Sinkhorn iteration stopped at max_iter.
};

/// The symmetric matrix of distances, on all threads. One default epsilon serves all the diagrams.
[[nodiscard]] PairwiseDistances pairwise(std::span<const Bars> diagrams,
                                         const DiagramMetric& metric = {});

/// The same with a row for each of `diagrams` and a column for each of `others`.
[[nodiscard]] PairwiseDistances pairwise(std::span<const Bars> diagrams,
                                         std::span<const Bars> others,
                                         const DiagramMetric& metric = {});

}  // namespace cofacet
