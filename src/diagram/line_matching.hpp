#pragma once

#include <span>

#include "diagram/split.hpp"

namespace cofacet::detail {

/// The cheapest matching, at order 1, of bars that all share one birth and are sorted by death.
/// Going to the diagonal costs `diagonal_factor` times half the length. O(n log n) time.
[[nodiscard]] Partners match_on_line(std::span<const RowBar> a, std::span<const RowBar> b,
                                     double diagonal_factor);

}  // namespace cofacet::detail
