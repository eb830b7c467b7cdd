#pragma once

#include <vector>

#include <cofacet/linalg/pca.hpp>

#include "pair_table.hpp"

namespace cofacet::detail {

/// Classical scaling, in the unit of a table.
struct Strained {
  Matrix coordinates;  ///< An axis without a positive eigenvalue is zero.
  std::vector<double> eigenvalues;
  std::vector<double> mean_squares;  ///< Of each row's targets.
};

/// Missing targets count as the lengths of shortest paths.
[[nodiscard]] Strained classical_scaling(PairTable& table, Index dimension, Monitor& monitor);

/// The same coordinates, or near enough to start from, for the table of `space`.
[[nodiscard]] Matrix classical_start(const MetricSpace& space, PairTable& table, Index dimension,
                                     Monitor& monitor);

/// The principal axes, if those are an exact and quick way to classical scaling. Axes beyond the
/// number of columns are zero.
[[nodiscard]] std::optional<Frame> classical_frame(const MetricSpace& space, Index dimension,
                                                   Monitor& monitor);

/// The lengths of the shortest paths from each of `sources`, a row for each.
[[nodiscard]] Matrix path_lengths(const DistanceGraph& graph, std::span<const Index> sources,
                                  Monitor& monitor);

}  // namespace cofacet::detail
