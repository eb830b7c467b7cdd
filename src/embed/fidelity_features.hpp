#pragma once

// Follows pieces and loops into an embedding by the rows that form them.

#include <span>
#include <vector>

#include <cofacet/embed/fidelity.hpp>

namespace cofacet::detail {

/// The groups of rows that clear gaps separate, largest first. Strays join the nearest.
using RowGroups = std::vector<std::vector<Index>>;
[[nodiscard]] RowGroups separate_pieces(const MetricSpace& space, Monitor& monitor);

/// A piece of the source lands in the piece of the image that holds most of its rows. The largest
/// to land there is kept and the others are lost; a piece where none lands is invented.
[[nodiscard]] std::vector<FeatureFate> follow_pieces(const RowGroups& source,
                                                     const RowGroups& image, Index size);

/// A loop of the source is kept if its cycle, drawn in the image, does not cross itself and goes
/// round a hole that no longer loop accounts for. A hole that none accounts for is invented. Both
/// have coefficients modulo 2.
[[nodiscard]] std::vector<FeatureFate> follow_loops(const Persistence& source,
                                                    const MetricSpace& source_space,
                                                    const Persistence& image,
                                                    const PointCloud& image_points,
                                                    Monitor& monitor);

/// The same for given loops, longest first, which all stand out.
[[nodiscard]] std::vector<FeatureFate> follow_cycles(
    std::span<const Bar> bars, std::span<const Chain> cycles, const MetricSpace& source_space,
    const Persistence& image, const PointCloud& image_points, Monitor& monitor);

}  // namespace cofacet::detail
