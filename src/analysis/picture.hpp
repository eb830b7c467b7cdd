#pragma once

#include <span>

#include <cofacet/analysis/analyze.hpp>
#include <cofacet/core/random.hpp>

namespace cofacet::detail {

/// All rows in two dimensions. The axes are fitted to a sample of them; for distances, to at most
/// `most_anchors`, though never fewer than 10.
[[nodiscard]] Picture draw_picture(const MetricSpace& space, Random random, Monitor& monitor,
                                   Index most_anchors = 200);

/// Sets the feature's `picture` and `near` for the rows `shown`, which rise and include its own.
void draw_feature(const MetricSpace& space, std::span<const Index> shown, const Bar& bar,
                  Feature& feature, Monitor& monitor);

}  // namespace cofacet::detail
