#pragma once

#include <span>

#include <cofacet/analysis/analyze.hpp>

namespace cofacet::detail {

/// The outline of all rows, with the bars of the features that were `found`. `tree` is the spanning
/// forest of a sample, and `nearest` has each row's position in that, or -1.
[[nodiscard]] Forest outline_rows(std::span<const WeightedEdge> tree,
                                  std::span<const Index> nearest, const Analysis& found,
                                  Monitor& monitor);

}  // namespace cofacet::detail
