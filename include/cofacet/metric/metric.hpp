#pragma once

#include <cstdint>
#include <string_view>

namespace cofacet {

/// Distances between points, defined as in scipy.spatial.distance.
enum class Metric : std::uint8_t { euclidean, cosine, manhattan, chebyshev, correlation };

/// Whether the metric ignores the lengths of rows. Such a distance is half a squared chord.
[[nodiscard]] constexpr bool measures_angles(Metric metric) {
  return metric == Metric::cosine || metric == Metric::correlation;
}

/// @throws std::invalid_argument, listing the names, if `name` is none of them.
[[nodiscard]] Metric parse_metric(std::string_view name);

[[nodiscard]] std::string_view metric_name(Metric metric);

}  // namespace cofacet
