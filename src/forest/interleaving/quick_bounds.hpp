#pragma once

// Bounds that take about n log n time, and so suit trees of any size.

#include <cofacet/forest/interleaving.hpp>

#include "forest/interleaving/split_tree.hpp"

namespace cofacet::detail {

/// How far a tree with these bars can be from its split model. A death may make two classes equal
/// rather than fill one, and the bars do not tell which happened.
[[nodiscard]] double twist(const SplitTree& tree, int max_dim, Monitor& monitor);

/// Bounds for the split models. The lower one holds for the trees themselves too.
[[nodiscard]] Interleaving quick_bounds(const SplitTree& f, const SplitTree& g, int max_dim,
                                        Monitor& monitor);

}  // namespace cofacet::detail
