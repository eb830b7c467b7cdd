#pragma once

#include <span>
#include <vector>

#include <cofacet/analysis/analyze.hpp>

namespace cofacet::detail {

/// The columns of `points` that vary around a loop, judged on the `shown` rows that are near it.
[[nodiscard]] std::vector<Swing> find_swings(MatrixView points, std::span<const Index> shown,
                                             const Feature& loop);

}  // namespace cofacet::detail
