#pragma once

#include <span>
#include <vector>

#include <cofacet/complex/cell_lists.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet::detail {

/// Cells of two neighbouring degrees that cancel.
struct MatchedPair {
  Cell facet;
  Cell cell;
};

/// One degree k of an acyclic matching.
struct MatchedDegree {
  CellLists cofacets;  ///< Of the (k - 1)-cells.
  /// With (k - 1)-cells. The other facets of a pair's cell belong to no later pair.
  Buffer<MatchedPair> pairs;
  std::vector<Cell> critical;  ///< The k-cells in no pair.
};

/// Matches cells by coreduction (Mrozek and Batko 2009), in linear time. The critical cells span a
/// chain complex with the same homology, and are usually hardly more than its Betti numbers need.
[[nodiscard]] std::vector<MatchedDegree> morse_matching(std::span<const CellLists* const> facets,
                                                        Monitor& monitor);

}  // namespace cofacet::detail
