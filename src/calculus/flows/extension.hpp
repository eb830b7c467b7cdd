#pragma once

#include <span>

#include <cofacet/calculus/circular.hpp>

namespace cofacet::detail {

/// The angle in [0, 2 pi) of a number of whole turns.
[[nodiscard]] double angle_of_turns(double turns);

/// The angles of all rows of `space`, of which `map.landmarks` are some. A row whose nearest
/// landmark has no angle gets `elsewhere`.
[[nodiscard]] Matrix angles_of_rows(const CircularMap& map, const MetricSpace& space,
                                    double elsewhere, Monitor& monitor);

}  // namespace cofacet::detail
