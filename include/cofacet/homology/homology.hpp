#pragma once

#include <string>
#include <vector>

#include <cofacet/complex/complex.hpp>

namespace cofacet {

/// Z^rank plus a cyclic group for each order in `torsion`.
struct HomologyGroup {
  Index rank = 0;
  /// In decimal, since a complex of 100 vertices can have orders past any integer type. Each
  /// divides the next.
  std::vector<std::string> torsion = {};
  friend bool operator==(const HomologyGroup&, const HomologyGroup&) = default;
};

/// The Betti numbers of degree 0 to `complex.dim()`, over the rationals (`field` 0) or modulo a
/// prime. Time is about linear, plus an elimination on the cells that a Morse matching leaves.
/// @throws std::invalid_argument on another field.
[[nodiscard]] std::vector<Index> betti(const Complex& complex, Index field = 0,
                                       const ProgressCallback& progress = {});

/// The exact, unreduced integer homology of the same degrees.
[[nodiscard]] std::vector<HomologyGroup> homology(const Complex& complex,
                                                  const ProgressCallback& progress = {});

/// The same for any chain complex, as a step of longer work. `facets[k]` has a list for each
/// k-cell, in which no cell comes twice; the boundary of a boundary must be zero. With a prime
/// `field`, the ranks are modulo it.
[[nodiscard]] std::vector<HomologyGroup> homology(std::span<const CellLists> facets,
                                                  Monitor& monitor, Index field = 0);

}  // namespace cofacet
