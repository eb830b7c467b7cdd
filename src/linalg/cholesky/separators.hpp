#pragma once

#include <cstdint>
#include <span>

#include "linalg/cholesky/graph.hpp"

namespace cofacet::detail {

enum Side : std::uint8_t { kLow, kHigh, kSeparator };

/// Replaces a separator by the smallest one in a band around it, found as a maximum flow (Ashcraft
/// and Liu 1998). Each side keeps at least half of its nodes.
void shrink_separator(Pattern graph, std::span<Side> sides, Monitor& monitor);

}  // namespace cofacet::detail
