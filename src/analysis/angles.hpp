#pragma once

#include <span>

#include <cofacet/analysis/analyze.hpp>
#include <cofacet/core/random.hpp>

namespace cofacet::detail {

/// Sets the `angles` of `loops`, which are bars of `persistence`. Its vertices are the `rows` of
/// `space`.
void give_angles(const MetricSpace& space, std::span<const Index> rows,
                 const Persistence& persistence, std::span<Feature> loops, Random random,
                 Monitor& monitor);

}  // namespace cofacet::detail
