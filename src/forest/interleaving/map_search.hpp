#pragma once

#include "forest/interleaving/bar_matching.hpp"

namespace cofacet::detail {

/// Searches for maps that interleave the split models of two trees. No is proved; unknown means
/// that the budget ran out, or that some maps could be neither confirmed nor refuted. It tries the
/// `hints` first, and on yes replaces them by the maps that it found.
[[nodiscard]] Verdict search_maps(const TreePair& trees, LeafMaps& hints, Tolerance& tolerance,
                                  StepBudget& budget);

}  // namespace cofacet::detail
