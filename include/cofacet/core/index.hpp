#pragma once

#include <cstdint>

namespace cofacet {

/// A row number or a count.
using Index = std::int64_t;

/// A row number inside a large structure, where half the memory matters.
using Vertex = std::uint32_t;

inline constexpr Vertex kNoVertex = ~Vertex{0};

/// The number of groups of `size` that cover `count` items.
[[nodiscard]] constexpr Index ceil_div(Index count, Index size) {
  return (count + size - 1) / size;
}

}  // namespace cofacet
