#pragma once

#include <optional>

#include "homology/rips/dense_filtration.hpp"

namespace cofacet::detail {

/// Sorted, packed edges with keys from `low` on, among them all whose link is empty. Only those
/// join components or start loops. It sorts nothing else, and takes a few passes over the keys.
/// Gives up, with nothing, if ties leave more than some dozens of candidates a vertex.
[[nodiscard]] std::optional<Buffer<std::uint64_t>> find_empty_links(
    const DenseFiltration& filtration, Key low, Monitor& monitor);

}  // namespace cofacet::detail
