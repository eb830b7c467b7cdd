#pragma once

#include "homology/rips/patches.hpp"
#include "homology/rips/reduction.hpp"
#include "homology/rips/sparse_filtration.hpp"

namespace cofacet::detail {

/// Feeds the reduction from bitsets of one patch at a time, each on one thread. The edges are never
/// sorted as a whole; only the critical cells are.
void sweep_patches(SparseFiltration& filtration, const Patches& patches, Reduction& reduction,
                   Monitor& monitor);

}  // namespace cofacet::detail
