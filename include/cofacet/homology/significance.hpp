#pragma once

#include <span>
#include <vector>

#include <cofacet/homology/persistence.hpp>
#include <cofacet/metric/distance_graph.hpp>

namespace cofacet {

/// The positions, in rising order, of the Rips bars of a degree >= 1 that stand out from noise. An
/// infinite bar counts as dying at `end`. This is a heuristic on death / birth, after Bobrowski and
/// Skraba (2023); columns of labels or of rounded values fool it.
[[nodiscard]] std::vector<Index> significant_bars(std::span<const Bar> bars, int degree,
                                                  double end);

/// The same for sublevel sets of a function, given at `samples` points, whose finite values span
/// `spread`. `bars` is sorted, longest first. This is a heuristic on lengths alone, so the offset
/// and the unit of the function do not matter. Every infinite bar stands out.
[[nodiscard]] std::vector<Index> significant_levels(std::span<const Bar> bars, double spread,
                                                    Index samples);

/// The fewest rows that count as a piece of `rows` rows rather than as strays: 1%, and at least 5.
[[nodiscard]] Index smallest_piece(Index rows);

/// For each edge of a spanning forest, shortest first, whether it bridges a gap between two pieces.
/// A gap is over twice the scale at which either side holds together, longer than chance makes an
/// edge, and longer than `explained`. Vertex v stands for `weights[v]` rows.
[[nodiscard]] std::vector<bool> significant_gaps(std::span<const WeightedEdge> forest,
                                                 std::span<const Index> weights,
                                                 double explained = 0);

}  // namespace cofacet
