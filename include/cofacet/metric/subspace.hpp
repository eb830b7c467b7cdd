#pragma once

#include <span>

#include <cofacet/core/progress.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet {

/// The space of some rows, in rising order, in any of the three forms.
[[nodiscard]] MetricSpace subspace(const MetricSpace& space, std::span<const Index> rows,
                                   Monitor& monitor);

}  // namespace cofacet
