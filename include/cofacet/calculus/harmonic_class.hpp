#pragma once

// Harmonic representatives of persistent classes (de Silva, Morozov and Vejdemo-Johansson 2011).

#include <optional>

#include <cofacet/calculus/cochain.hpp>
#include <cofacet/homology/filtration.hpp>
#include <cofacet/homology/persistence.hpp>

namespace cofacet {

struct HarmonicClassOptions {
  /// Where to stop the filtration: from the bar's birth to before its death. By default the middle;
  /// a bar that never dies counts as ending with the filtration.
  std::optional<double> scale = std::nullopt;
  ProgressCallback progress = {};
};

struct HarmonicClass {
  /// The cocycle with the least sum of squares in an integer class of the bar. Its complex has the
  /// cells at `scale` up to one degree higher, but those of a Rips complex only up to its own.
  Cochain cochain;
  double scale = 0;
  double residual = 0;  ///< The relative residual of the linear solve.
};

/// For a result of `rips`, `alpha` or `cubical`. One modulo 2 is computed once more, modulo an odd
/// prime. The vertices of an image's complex are the corners of its pixels, and have positions.
/// @throws std::invalid_argument on a result of another method, a scale outside the bar, or a class
/// that does not lift to the integers; std::out_of_range on a bad degree or bar.
[[nodiscard]] HarmonicClass harmonic_class(const Persistence& persistence, int degree, Index bar,
                                           const HarmonicClassOptions& options = {});

/// The same for the result of `persistence(complex, filtration)`.
[[nodiscard]] HarmonicClass harmonic_class(const Complex& complex, const Filtration& filtration,
                                           const Persistence& persistence, int degree, Index bar,
                                           const HarmonicClassOptions& options = {});

}  // namespace cofacet
