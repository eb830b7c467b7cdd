#pragma once

#include <cofacet/analysis/analyze_image.hpp>

#include "grid.hpp"

namespace cofacet::detail {

/// Sets the `sketch` of an analysis of `grid`, and that of each of its features.
void sketch_image(const Grid& grid, ImageAnalysis& analysis, Monitor& monitor);

}  // namespace cofacet::detail
