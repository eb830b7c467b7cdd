#pragma once

#include "forest/interleaving/bar_matching.hpp"

namespace cofacet::detail {

/// Searches for maps that interleave the split models of two trees. No is proved; unknown means
/// that the budget ran out, or that some maps could be neither confirmed nor refuted.
[[nodiscard]] Verdict search_maps(const TreePair& trees, Tolerance& tolerance, StepBudget& budget);

}  // namespace cofacet::detail
