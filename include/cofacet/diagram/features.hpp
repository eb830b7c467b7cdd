#pragma once

// Diagrams of one degree as vectors of one length, for machine learning.
//
// Each function learns the options that are left empty from the diagrams it is given, and returns
// them filled in. Pass those with further diagrams, to put them on the same grid and scale:
//
//     const auto train = persistence_images(training);
//     const auto test = persistence_images(held_out, train.fitted);
//
// With everything learned, the features do not depend on the unit or the origin of the filtration.
// The length of a bar is |death - birth|, and bars of length zero count for nothing. The functions
// run on all threads, a diagram to each, and throw std::invalid_argument on a bad option or as
// `check_diagrams` does; OutOfMemory; Cancelled.

#include <optional>
#include <span>
#include <vector>

#include <cofacet/core/memory.hpp>
#include <cofacet/diagram/bars.hpp>

namespace cofacet {

struct Interval {
  double low;
  double high;
};

/// How bars are read.
struct BarOptions {
  bool drop_infinite = false;  ///< Without it, an infinite birth is an error.
  /// Where infinite bars end in an image or an entropy. It is learned as a tenth of the range of
  /// all finite births and deaths past the last of them. In curves they go on for ever.
  std::optional<double> infinite_death = std::nullopt;
  Direction direction = Direction::either;
};

/// Each vector v becomes (v - mean) / scale. These are learned so that the vectors have mean 0 and
/// a total variance of 1. Vectors that are all alike, as a single one is, keep their mean and get
/// the norm 1; if they are zero, the scale is infinite.
struct Scaling {
  std::vector<double> mean = {};  ///< Empty for zeros.
  double scale = 1;
};

template <class Options>
struct Features {
  Buffer<double> values;  ///< Shape (diagrams, columns).
  Index columns;
  Options fitted;
};

struct ImageOptions {
  Index resolution = 20;  ///< Pixels along each side.
  double blur = 1;        ///< The standard deviation of each bar's Gaussian, in pixels,
  std::optional<double> sigma = std::nullopt;  ///< unless this gives it in the filtration's unit.
  double weight_power = 1;                     ///< A bar weighs its length to this power.
  /// Learned to hold all births with a margin, and to be at least a quarter as wide as the longest
  /// bar is long, so that equal births lie in its middle.
  std::optional<Interval> birth_range = std::nullopt;
  std::optional<Interval> persistence_range = std::nullopt;  ///< Learned from 0 past the longest.
  std::optional<Scaling> scaling = std::nullopt;             ///< Pass `Scaling{}` for plain values.
  BarOptions bars = {};
  ProgressCallback progress = {};
};

/// Persistence images (Adams et al. 2017): each bar is a Gaussian around (birth, length), and a
/// pixel is the weighted sum of their integrals over it, to about 1e-15 of the weights. Length
/// rises from row to row, and birth along a row.
[[nodiscard]] Features<ImageOptions> persistence_images(std::span<const Bars> diagrams,
                                                        ImageOptions options = {});

struct CurveOptions {
  Index resolution = 100;  ///< Evenly spaced samples of each curve.
  /// The first and the last sample. They are learned as one step inside the range of the bars.
  std::optional<Interval> sample_range = std::nullopt;
  std::optional<Scaling> scaling = std::nullopt;  ///< Pass `Scaling{}` for plain values.
  BarOptions bars = {};
  ProgressCallback progress = {};
};

/// The first `layers` persistence landscapes (Bubenik 2015), one after the other. At t, layer k is
/// the k-th largest distance from t to the nearer end of a bar that holds t, or 0.
[[nodiscard]] Features<CurveOptions> landscapes(std::span<const Bars> diagrams, Index layers = 5,
                                                CurveOptions options = {});

/// The number of bars alive at each sample. A bar is alive at its birth, and not at its death.
[[nodiscard]] Features<CurveOptions> betti_curves(std::span<const Bars> diagrams,
                                                  CurveOptions options = {.scaling = Scaling{}});

/// The Shannon entropy, in nats, of each diagram's lengths as shares of their sum; 0 without bars.
[[nodiscard]] Features<BarOptions> persistence_entropies(
    std::span<const Bars> diagrams, BarOptions options = {.drop_infinite = true},
    const ProgressCallback& progress = {});

}  // namespace cofacet
