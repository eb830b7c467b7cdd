#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <cofacet/analysis/analyze.hpp>
#include <cofacet/analysis/sketch.hpp>

namespace cofacet {

/// Dark features are those of the sublevel sets, and bright ones those of the superlevel sets.
enum class Tone : std::uint8_t { dark, bright };

/// A spot (degree 0), a ring (1) or a shell around a cavity (2) that stands out.
struct ImageFeature {
  Tone tone = Tone::dark;
  Index degree = 0;
  Index bar = 0;  ///< Its position among the bars of its tone and degree.
  /// Flat positions in the binned image, rising. For a spot, the pixels beyond half its contrast;
  /// for the top degree, those that it encloses there; for a ring in a volume, those on its cycle.
  std::vector<Index> pixels = {};
  std::vector<double> centre = {};  ///< Of those, along each axis of the caller's image.
  Sketch sketch = {};               ///< With the feature as mark 0.
};

struct ImageAnalysis {
  std::vector<Index> bins;   ///< How many pixels were averaged along each axis.
  std::vector<Index> shape;  ///< After that. The last bin of an axis also takes the remainder.
  double background = 0;     ///< The median.
  /// By tone and degree. Bright bars fall from their birth to their death, which may be -infinity.
  std::array<std::vector<Search>, 2> searches;
  /// By tone, then degree, then longest first; at most kMaxSketches of each kind.
  std::vector<ImageFeature> features;
  Sketch sketch;  ///< Mark i is feature i. A volume is projected along its first axis.
};

struct ImageAnalysisOptions {
  Index max_dim = 2;  ///< 0 looks for spots, 1 also for rings, 2 also for cavities.
  /// A larger image is binned to this size first.
  Index max_pixels = 1 << 20;
  ProgressCallback progress = {};
};

/// Finds what stands out from the noise and the background of a series, an image or a volume.
/// `values` holds its pixels in row-major order, in a matrix of any shape. If nothing does, it
/// looks again with wider bins, which show what is large but faint. docs/analyze.md has the rules.
/// @throws std::invalid_argument unless `shape` has 1 to 3 axes and fits the values, on a value
/// that is not finite, and on a bad option; OutOfMemory; Cancelled.
[[nodiscard]] ImageAnalysis analyze_image(MatrixView values, std::span<const Index> shape,
                                          const ImageAnalysisOptions& options = {});

}  // namespace cofacet
