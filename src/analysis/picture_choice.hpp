#pragma once

#include <cofacet/analysis/analyze.hpp>
#include <cofacet/core/random.hpp>

namespace cofacet::detail {

/// Judges the simple picture of an analysis that is otherwise complete. If it fails some finding,
/// this tries the embeddings that might keep it, and takes the best.
void choose_picture(const MetricSpace& space, Analysis& found, Random random, Monitor& monitor);

}  // namespace cofacet::detail
