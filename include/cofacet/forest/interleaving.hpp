#pragma once

// The interleaving distance of merge forests (Morozov, Beketayev and Weber 2013) and of persistence
// forests (Burkin). It is NP-hard, so the result is a pair of proved bounds.

#include <limits>
#include <optional>

#include <cofacet/forest/forest.hpp>

namespace cofacet {

struct InterleavingOptions {
  /// The highest degree that counts; with 0, only the merges do. By default all.
  std::optional<Index> max_dim = std::nullopt;
  /// Scales the work of the search, which affects only the gap between the bounds. 0 skips it.
  double effort = 1;
  /// An upper bound that the caller has proved, such as `largest_shift`.
  double upper_bound = std::numeric_limits<double>::infinity();
  ProgressCallback progress = {};
};

struct Interleaving {
  double lower;
  double upper;
  /// Whether the bounds meet, and so are the distance.
  [[nodiscard]] bool exact() const { return lower == upper; }
};

/// Bounds the least ε for which there are maps between the forests, both ways, that raise heights
/// by ε, carry homology along, and compose to a rise by 2 ε. That is at least the bottleneck
/// distance in each degree, and infinite unless the trees pair up with equally many infinite bars.
/// The bounds hold up to the rounding of a sum of heights. Beside the bottleneck distances it takes
/// about n log n time, and a search whose work `effort` limits.
/// @throws std::invalid_argument on a bad option, on different fields, or if one forest has bars in
/// a degree that counts and that the other lacks.
[[nodiscard]] Interleaving interleaving(const Forest& f, const Forest& g,
                                        const InterleavingOptions& options = {});

/// The most by which the values of one cell differ: an upper bound on the distance between the
/// forests of two filtrations of one complex, or of two images of one shape.
/// @throws std::invalid_argument on different lengths.
[[nodiscard]] double largest_shift(std::span<const double> a, std::span<const double> b);

/// The same for two filtered complexes; infinity unless they have the same cells.
[[nodiscard]] double largest_shift(const Complex& a, const Filtration& a_values, const Complex& b,
                                   const Filtration& b_values);

/// The same for two Rips filtrations, in which longer edges than `threshold` never enter; infinity
/// for different numbers of rows. It looks at every pair, unless both spaces are sparse.
[[nodiscard]] double largest_shift(const MetricSpace& a, const MetricSpace& b, double threshold,
                                   Monitor& monitor);

}  // namespace cofacet
