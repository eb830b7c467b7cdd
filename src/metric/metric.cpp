#include <cofacet/metric/metric.hpp>

#include <algorithm>
#include <array>

#include <cofacet/core/errors.hpp>

namespace cofacet {
namespace {
constexpr std::array<std::string_view, 5> kNames = {"euclidean", "cosine", "manhattan", "chebyshev",
                                                    "correlation"};
}

Metric parse_metric(std::string_view name) {
  const auto position = std::ranges::find(kNames, name) - kNames.begin();
  if (position == std::ssize(kNames)) {
    reject("metric must be euclidean, cosine, manhattan, chebyshev or correlation, or precomputed ",
           "for distances; got '", name, "'.");
  }
  return static_cast<Metric>(position);
}

std::string_view metric_name(Metric metric) { return kNames.at(static_cast<std::size_t>(metric)); }

}  // namespace cofacet
