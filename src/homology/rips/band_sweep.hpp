#pragma once

#include "homology/rips/reduction.hpp"

namespace cofacet::detail {

/// Feeds the reduction from bitsets of the whole graph. It sorts one band of lengths at a time, and
/// each thread walks other stretches of the band on its own copy of the graph.
/// The filtration has at most kMostWalkVertices vertices.
void sweep_bands(EdgeFiltration& filtration, Reduction& reduction, Monitor& monitor);

}  // namespace cofacet::detail
