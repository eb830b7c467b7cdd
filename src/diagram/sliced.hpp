#pragma once

#include <vector>

#include <cofacet/core/memory.hpp>

#include "diagram/split.hpp"

namespace cofacet::detail {

/// A diagram made ready for sliced Wasserstein distances.
struct SlicedDiagram {
  SlicedDiagram(SplitDiagram diagram, Monitor& monitor);

  /// Sorts the projections now, for use in many distances. It takes 8 bytes a bar and direction.
  void keep_projections(Index directions, Monitor& monitor);

  SplitDiagram split;
  std::vector<double> middles;  ///< Of the finite bars, rising.
  Buffer<double> projections;   ///< Empty, or a table for each batch of directions.
};

void check_options(const SlicedWassersteinOptions& options);

[[nodiscard]] double sliced_between(const SlicedDiagram& a, const SlicedDiagram& b,
                                    Index directions, Monitor& monitor);

}  // namespace cofacet::detail
